package trigger

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

const (
	defaultHistoryLimit = 20

	// A delivery whose run was deleted is remembered for longestMemory, which is how long GitHub offers to send it
	// again. Beyond maxPastDeliveries the oldest is forgotten, but none within shortestMemory, which is how long a
	// signed timestamp can be good.
	longestMemory     = 72 * time.Hour
	shortestMemory    = 10 * time.Minute
	maxPastDeliveries = 256
)

// planHistory deletes the finished runs that are beyond the limit or their time to live.
func (p *Plan) planHistory(f Facts) {
	p.Status.PastDeliveries = slices.DeleteFunc(p.Status.PastDeliveries,
		func(past v1.TriggerDelivery) bool { return f.Now.Sub(past.Time.Time) >= longestMemory })
	finished := slices.DeleteFunc(f.ownRuns(),
		func(run *v1.HarnessRun) bool { return !run.Status.Phase.Finished() || run.DeletionTimestamp != nil })
	slices.SortFunc(finished, func(a, b *v1.HarnessRun) int {
		return cmp.Or(finishedAt(a).Compare(finishedAt(b)), cmp.Compare(a.Name, b.Name))
	})
	surplus := len(finished) - int(ptr.Deref(f.Trigger.Spec.HistoryLimit, defaultHistoryLimit))
	ttl := f.Trigger.Spec.Run.TTLAfterFinished
	for i, run := range finished {
		expired := ttl != nil && !f.Now.Before(finishedAt(run).Add(ttl.Duration))
		switch {
		case i < surplus || expired:
			if p.remember(run, f.Now) {
				p.Delete = append(p.Delete, run)
			}
		case ttl != nil:
			p.wakeBy(finishedAt(run).Add(ttl.Duration))
		}
	}
}

func finishedAt(run *v1.HarnessRun) time.Time {
	return cmp.Or(run.Status.CompletionTime, &run.CreationTimestamp).Time
}

// remember notes the delivery of a run, and reports whether the run may go. It must stay while there is no room.
func (p *Plan) remember(run *v1.HarnessRun, now time.Time) bool {
	_, delivered := run.Annotations[deliveryAnnotation]
	if !delivered || now.Sub(run.CreationTimestamp.Time) >= longestMemory {
		return true
	}
	if findDelivery(p.Status.PastDeliveries, run.Name) != nil {
		return true
	}
	delivery := v1.TriggerDelivery{Run: run.Name, Time: run.CreationTimestamp}
	past := append(slices.Clone(p.Status.PastDeliveries), delivery)
	slices.SortFunc(past, func(a, b v1.TriggerDelivery) int {
		return cmp.Or(a.Time.Compare(b.Time.Time), cmp.Compare(a.Run, b.Run))
	})
	if len(past) > maxPastDeliveries {
		if forgettable := past[0].Time.Add(shortestMemory); now.Before(forgettable) {
			p.wakeBy(forgettable)
			return false
		}
		past = past[1:]
	}
	p.Status.PastDeliveries = past
	return true
}
