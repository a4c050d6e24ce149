package trigger

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

// scheduledAtAnnotation on a run has the time that it was made for.
const scheduledAtAnnotation = "oharness.dev/scheduledAt"

// planSchedule deals with the latest time that has passed, and returns the reason and message of Ready.
func (p *Plan) planSchedule(f Facts, table timetable) (reason, message string) {
	schedule := f.Trigger.Spec.Schedule
	if next := table.next(f.Now); !next.IsZero() {
		p.Status.NextScheduleTime = new(metav1.NewTime(next))
		p.wakeBy(next)
	}
	due := table.latest(p.settledUntil(f), f.Now)
	deadline := schedule.StartingDeadline
	active := f.activeRuns()
	switch {
	case due.IsZero():
	case deadline != nil && !f.Now.Before(due.Add(deadline.Duration)):
		p.Status.LastMissedTime = new(metav1.NewTime(due))
	case schedule.ConcurrencyPolicy == v1.ConcurrencyForbid && len(active) > 0:
		if deadline != nil {
			p.wakeBy(due.Add(deadline.Duration))
		}
		return v1.ReasonRunStillActive, "a run is due, and waits for an earlier one to finish"
	default:
		if schedule.ConcurrencyPolicy == v1.ConcurrencyReplace {
			p.Cancel = slices.DeleteFunc(active, func(run *v1.HarnessRun) bool { return run.Spec.Cancel })
		}
		name := fmt.Sprintf("%s-%d", f.Trigger.Name, due.Unix()/60)
		p.Create = f.newRun(name, scheduledAtAnnotation, due.UTC().Format(time.RFC3339))
		p.Status.LastScheduleTime = new(metav1.NewTime(due))
	}
	return v1.ReasonScheduled, "the next run is made at status.nextScheduleTime"
}

// settledUntil returns the moment up to which no time is owed a run.
func (p *Plan) settledUntil(f Facts) time.Time {
	fired, missed := timeOf(p.Status.LastScheduleTime), timeOf(p.Status.LastMissedTime)
	switch {
	case missed.After(fired):
		return missed
	case fired.IsZero():
		return f.Trigger.CreationTimestamp.Time
	default:
		return fired
	}
}
