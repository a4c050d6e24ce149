package trigger

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

const (
	// deliveryAnnotation on a run has the id of the delivery that it was made for, which may be empty.
	deliveryAnnotation = "oharness.dev/delivery"

	defaultMaxActiveRuns = 20
	// repeatWindow is how long an equal body with no id is a repeat.
	repeatWindow = 5 * time.Minute
	// admissionLifetime is how long a place is held for a run that does not appear. A request has less time than this.
	admissionLifetime = 30 * time.Second
)

// Delivery is a verified request that asks for a run.
type Delivery struct {
	// ID is what its sender calls it, or empty.
	ID       string
	BodyHash [sha256.Size]byte
	// Data follows the prompt. Session, unless it is empty, takes the place of the template's.
	Data, Session string
}

// Admission is what becomes of a delivery. With neither RepeatOf nor Create, too many runs are active.
type Admission struct {
	// RepeatOf names the run that the delivery has had.
	RepeatOf string
	// Create may be made once Admitted is stored as the status's admittedDeliveries, on condition that the trigger has
	// not changed since before its runs were listed. That write puts the deliveries of all replicas in one order.
	Create   *v1.HarnessRun
	Admitted []v1.TriggerDelivery
}

// Admit decides on a delivery.
func Admit(f Facts, delivery Delivery) Admission {
	names := delivery.runNames(f.Trigger.Name, f.Now)
	name := names[0]
	inFlight := f.deliveriesInFlight()
	for _, candidate := range names {
		came, known := f.deliveredAt(candidate)
		if known && (candidate == names[0] || f.Now.Sub(came) <= repeatWindow) {
			return Admission{RepeatOf: candidate}
		}
		// Its maker may have stopped. If not, one of the two creates fails.
		if findDelivery(inFlight, candidate) != nil {
			name = candidate
		}
	}
	others := slices.DeleteFunc(inFlight, func(admitted v1.TriggerDelivery) bool { return admitted.Run == name })
	limit := cmp.Or(f.Trigger.Spec.Webhook.MaxActiveRuns, defaultMaxActiveRuns)
	if len(f.activeRuns())+len(others) >= int(limit) {
		return Admission{}
	}
	run := f.newRun(name, deliveryAnnotation, fmt.Sprintf("%.128s", delivery.ID))
	run.Spec.Prompt += "\n\n" + delivery.Data
	run.Spec.Session = cmp.Or(delivery.Session, run.Spec.Session)
	return Admission{Create: run, Admitted: append(others, v1.TriggerDelivery{Run: name, Time: metav1.NewTime(f.Now)})}
}

// runNames returns the name of the delivery's run, and then those that a repeat's run may have. With no id, a name is
// that of the body in a period, and a repeat may lie in the period before or, by another replica's clock, after.
func (d Delivery) runNames(trigger string, now time.Time) []string {
	name := func(key string) string {
		sum := sha256.Sum256([]byte(key))
		return fmt.Sprintf("%s-%x", trigger, sum[:7])
	}
	if d.ID != "" {
		return []string{name("id " + d.ID)}
	}
	inPeriod := func(period int64) string { return name(fmt.Sprintf("body %x %d", d.BodyHash, period)) }
	period := now.Unix() / int64(repeatWindow.Seconds())
	return []string{inPeriod(period), inPeriod(period - 1), inPeriod(period + 1)}
}

// deliveredAt returns when the run of a name was made, if it exists or is remembered.
func (f Facts) deliveredAt(name string) (_ time.Time, known bool) {
	for i := range f.Runs {
		if f.Runs[i].Name == name {
			return f.Runs[i].CreationTimestamp.Time, true
		}
	}
	if past := findDelivery(f.Trigger.Status.PastDeliveries, name); past != nil {
		return past.Time.Time, true
	}
	return time.Time{}, false
}

// deliveriesInFlight returns the admitted deliveries whose run may still appear.
func (f Facts) deliveriesInFlight() []v1.TriggerDelivery {
	return slices.DeleteFunc(slices.Clone(f.Trigger.Status.AdmittedDeliveries), func(admitted v1.TriggerDelivery) bool {
		_, made := f.deliveredAt(admitted.Run)
		return made || f.Now.Sub(admitted.Time.Time) >= admissionLifetime
	})
}

func findDelivery(deliveries []v1.TriggerDelivery, run string) *v1.TriggerDelivery {
	for i := range deliveries {
		if deliveries[i].Run == run {
			return &deliveries[i]
		}
	}
	return nil
}
