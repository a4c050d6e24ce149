// Package trigger decides what a HarnessTrigger does: which run is due, which delivery gets one, which runs are
// deleted, and what its status says. It touches nothing, and is told the time.
//
// Nothing fires twice because a run's name derives from its cause, and because the status has noted that cause before
// the run is deleted.
package trigger

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/problem"
	"github.com/oharness/oharness-operator/controllers/internal/status"
	"github.com/oharness/oharness-operator/internal/schema"
)

// Facts is what a decision rests on. None of it is changed.
type Facts struct {
	Trigger *v1.HarnessTrigger
	// Runs have the trigger's label. Only their metadata, spec.cancel, phase and completion time are read.
	Runs []v1.HarnessRun
	// Obstacle is what keeps the trigger from making runs, as far as the caller has found one.
	Obstacle *problem.Problem
	Now      time.Time
}

// Plan is what to do, in the order of its fields. It is safe to stop after any write, and to plan again.
type Plan struct {
	Cancel []*v1.HarnessRun
	Create *v1.HarnessRun
	// Status holds once Create is stored.
	Status v1.HarnessTriggerStatus
	// Delete must wait until Status is stored.
	Delete []*v1.HarnessRun
	// Wake is when the plan changes with no event, or zero.
	Wake time.Time
}

// Next returns the plan.
func Next(f Facts) Plan {
	p := Plan{Status: *f.Trigger.Status.DeepCopy()}
	p.Status.ObservedGeneration = f.Trigger.Generation
	p.Status.NextScheduleTime = nil
	p.Status.WebhookPath = ""
	p.noteRuns(f)
	p.planHistory(f)

	ready := metav1.Condition{Type: v1.ConditionReady, Status: metav1.ConditionTrue}
	found := cmp.Or(CheckTemplate(f.Trigger), f.Obstacle)
	if f.Trigger.Spec.Schedule != nil {
		table, invalid := parseTimetable(f.Trigger.Spec.Schedule, f.Trigger.CreationTimestamp.Time)
		found = cmp.Or(invalid, found)
		if found == nil && !f.Trigger.Spec.Suspend {
			ready.Reason, ready.Message = p.planSchedule(f, table)
		}
	} else {
		p.Status.WebhookPath = "/hooks/" + f.Trigger.Namespace + "/" + f.Trigger.Name
		ready.Reason, ready.Message = v1.ReasonListening, "deliveries go to POST "+p.Status.WebhookPath
	}
	switch {
	case found != nil:
		ready.Status, ready.Reason, ready.Message = metav1.ConditionFalse, found.Reason, found.Message
	case f.Trigger.Spec.Suspend:
		ready.Status, ready.Reason = metav1.ConditionFalse, v1.ReasonSuspended
		ready.Message = "spec.suspend is set; unset it to make runs again"
	}
	conditions := []metav1.Condition{
		ready,
		status.Abnormal(v1.ConditionReconciling, found, found != nil && !found.Stalled),
		status.Abnormal(v1.ConditionStalled, found, found != nil && found.Stalled),
	}
	p.Status.Conditions = status.Stamp(conditions, f.Trigger.Status.Conditions, f.Trigger.Generation, f.Now)
	return p
}

// CheckTemplate returns the problem for which every run of the trigger would fail, or nil.
func CheckTemplate(t *v1.HarnessTrigger) *problem.Problem {
	if t.Spec.Run.OutputSchema == nil {
		return nil
	}
	if _, err := schema.CompileOutput(t.Spec.Run.OutputSchema.Raw); err != nil {
		return problem.Stalling(v1.ReasonSchemaInvalid, "spec.run.outputSchema %.500v", err)
	}
	return nil
}

// noteRuns brings the status in line with the runs, of which the operator may have made one just before it stopped.
func (p *Plan) noteRuns(f Facts) {
	s := &p.Status
	for _, run := range f.ownRuns() {
		created := run.CreationTimestamp
		if s.LastRunTime == nil ||
			cmp.Or(created.Compare(s.LastRunTime.Time), cmp.Compare(run.Name, s.LastRunName)) > 0 {
			s.LastRunName, s.LastRunTime = run.Name, &created
		}
		scheduled, err := time.Parse(time.RFC3339, run.Annotations[scheduledAtAnnotation])
		if err == nil && scheduled.After(timeOf(s.LastScheduleTime)) && !scheduled.After(f.Now) {
			s.LastScheduleTime = new(metav1.NewTime(scheduled))
		}
	}
	s.ActiveRuns = int32(len(f.activeRuns())) //nolint:gosec // No cache holds that many.
	s.AdmittedDeliveries = f.deliveriesInFlight()
	for _, admitted := range s.AdmittedDeliveries {
		p.wakeBy(admitted.Time.Add(admissionLifetime))
	}
}

func (p *Plan) wakeBy(moment time.Time) {
	if p.Wake.IsZero() || moment.Before(p.Wake) {
		p.Wake = moment
	}
}

// ownRuns leaves out what only has the label, such as the orphans of an earlier trigger of this name.
func (f Facts) ownRuns() (own []*v1.HarnessRun) {
	for i := range f.Runs {
		if metav1.IsControlledBy(&f.Runs[i], f.Trigger) {
			own = append(own, &f.Runs[i])
		}
	}
	return own
}

func (f Facts) activeRuns() (active []*v1.HarnessRun) {
	for _, run := range f.ownRuns() {
		if !run.Status.Phase.Finished() {
			active = append(active, run)
		}
	}
	return active
}

func (f Facts) newRun(name, annotation, value string) *v1.HarnessRun {
	run := f.Trigger.NewRun()
	run.GenerateName, run.Name = "", name
	run.Annotations = map[string]string{annotation: value}
	return run
}

func timeOf(t *metav1.Time) time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.Time
}
