package trigger_test

import (
	"slices"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/trigger"
)

func TestTrigger(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Trigger")
}

// world is a trigger with its runs, and a clock that only a test moves.
type world struct {
	trigger.Facts
	// fired has the time at which each run was made, in UTC.
	fired []string
	// instant has runs finish as soon as they are made.
	instant bool
	wake    time.Time
}

func at(text string) time.Time {
	GinkgoHelper()
	moment, err := time.Parse("2006-01-02 15:04", text)
	Expect(err).NotTo(HaveOccurred())
	return moment
}

func newWorld(now, spec string) *world {
	GinkgoHelper()
	t := &v1.HarnessTrigger{
		ObjectMeta: metav1.ObjectMeta{Name: "job", UID: "1", CreationTimestamp: metav1.NewTime(at(now))},
	}
	Expect(yaml.UnmarshalStrict([]byte("{"+spec+"}"), &t.Spec)).To(Succeed())
	w := &world{Facts: trigger.Facts{Trigger: t, Now: at(now)}}
	w.settle()
	return w
}

func (w *world) create(run *v1.HarnessRun) {
	GinkgoHelper()
	Expect(w.names()).NotTo(ContainElement(run.Name))
	run.CreationTimestamp = metav1.NewTime(w.Now)
	w.Runs = append(w.Runs, *run)
	w.fired = append(w.fired, w.Now.UTC().Format("2006-01-02 15:04"))
	if w.instant {
		w.finish()
	}
}

func (w *world) finish() {
	for i := range w.Runs {
		if !w.Runs[i].Status.Phase.Finished() {
			w.Runs[i].Status = v1.HarnessRunStatus{Phase: v1.RunSucceeded, CompletionTime: new(metav1.NewTime(w.Now))}
		}
	}
}

func (w *world) names() (names []string) {
	for _, run := range w.Runs {
		names = append(names, run.Name)
	}
	return names
}

// settle carries out plans until one changes no run.
func (w *world) settle() {
	for {
		plan := trigger.Next(w.Facts)
		for _, run := range plan.Cancel {
			run.Spec.Cancel = true
		}
		gone := map[string]bool{}
		for _, run := range plan.Delete {
			gone[run.Name] = true
		}
		if plan.Create != nil {
			w.create(plan.Create)
		}
		w.Trigger.Status, w.wake = plan.Status, plan.Wake
		w.Runs = slices.DeleteFunc(w.Runs, func(run v1.HarnessRun) bool { return gone[run.Name] })
		if plan.Create == nil && len(gone) == 0 {
			return
		}
	}
}

// runUntil is an operator that wakes only when its plans say so.
func (w *world) runUntil(end string) {
	GinkgoHelper()
	for !w.wake.IsZero() && !w.wake.After(at(end)) {
		Expect(w.wake).To(BeTemporally(">", w.Now))
		w.Now = w.wake
		w.settle()
	}
	w.Now = at(end)
}

// startAt is an operator that has been down.
func (w *world) startAt(now string) {
	w.Now = at(now)
	w.settle()
}

func (w *world) condition(kind string) metav1.Condition {
	return *meta.FindStatusCondition(w.Trigger.Status.Conditions, kind)
}
