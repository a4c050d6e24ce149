// Package rollout decides the next write of a Harness's rollout, from what was observed and nothing else. The operator
// may therefore die between any two writes.
//
// The operator owns its pods, because a StatefulSet sticks on a pod that bad config keeps from starting, and cannot
// check a change before it stops the pod that serves.
package rollout

import (
	"cmp"
	"time"
)

const (
	// StartTimeout is how long a pod may stay unready, and a check may take.
	StartTimeout = 5 * time.Minute
	// PlacementTimeout is how long a check waits for a node before it is skipped.
	PlacementTimeout = time.Minute

	// probation is how long a revision must serve without a break before it replaces the last good one.
	probation = time.Minute

	minBackoff = time.Minute
	maxBackoff = time.Hour
	// MinLifetime keeps a pod that its kubelet rejects from being replaced in a tight loop.
	MinLifetime = 10 * time.Second
)

// Action is a kind of write.
type Action string

// The actions. Each that concerns a revision has its number in the step.
const (
	// Wait writes nothing.
	Wait Action = ""
	// Store creates the wanted revision.
	Store Action = "Store"
	Prune Action = "Prune"
	// These replace a revision's marks by those of the step. Admit does so only if there is a free slot.
	Admit       Action = "Admit"
	Withdraw    Action = "Withdraw"
	MarkChecked Action = "MarkChecked"
	SkipCheck   Action = "SkipCheck"
	MarkServed  Action = "MarkServed"
	MarkGood    Action = "MarkGood"
	MarkFailed  Action = "MarkFailed"
	Retry       Action = "Retry"

	StartCheck  Action = "StartCheck"
	DeleteCheck Action = "DeleteCheck"
	StartPod    Action = "StartPod"
	// DeletePod is also the drain.
	DeletePod Action = "DeletePod"
)

// Step is one write.
type Step struct {
	Action   Action
	Revision int64
	Marks    Marks
}

// Next returns the first step that applies. What was learnt is recorded first, then pods are seen to, and tidying is
// last.
func Next(o Observed, now time.Time) Step {
	for _, rule := range []func(Observed, time.Time) Step{
		recordServing, suspend, withdraw, store, recordCheck, recordFailedStart, retry,
		keepServing, rollOut, deleteCheck, prune,
	} {
		if step := rule(o, now); step.Action != Wait && !o.skips(step) {
			return step
		}
	}
	return Step{}
}

// Refused returns the step that follows when the API server refuses the pod of a StartCheck or StartPod step.
func Refused(o Observed, step Step, fault Fault, byQuota bool, now time.Time) Step {
	r := o.Revision(step.Revision)
	switch {
	case step.Action == StartCheck && byQuota && !r.Refused:
		return o.checkedStep(r, SkipCheck)
	case o.hasFallback(r):
		return o.failedStep(r, fault, now)
	default:
		return Step{}
	}
}

// recordServing has a revision that serves go through its probation. The first has none: there is nothing to keep
// behind it.
func recordServing(o Observed, now time.Time) Step {
	if !o.Pod.Serves() {
		return Step{}
	}
	r := o.Revision(o.Pod.Revision)
	good := Marks{Good: true}
	switch {
	case r == nil || r.Marks == good:
	case r.Good || o.LastGood() == 0 || now.Sub(o.Pod.ReadySince) >= probation && !o.Pod.Failing:
		return Step{MarkGood, r.Number, good}
	case !r.Served || r.Admitted: // The attempts go on counting, so that the backoff grows if each crashes soon.
		return Step{MarkServed, r.Number, Marks{Served: true, Attempt: r.Attempt}}
	}
	return Step{}
}

func suspend(o Observed, _ time.Time) Step {
	if o.Suspend && o.Pod != nil && !o.Pod.Terminating {
		return Step{Action: DeletePod, Revision: o.Pod.Revision}
	}
	return Step{}
}

func withdraw(o Observed, _ time.Time) Step {
	if wanted := o.Revision(o.Wanted); o.paused() && wanted != nil && wanted.Admitted {
		marks := wanted.Marks
		marks.Admitted = false
		return Step{Withdraw, wanted.Number, marks}
	}
	return Step{}
}

func (o Observed) paused() bool { return o.Suspend || o.Blocked }

func store(o Observed, _ time.Time) Step {
	if o.Unstored {
		return Step{Action: Store, Revision: o.NextNumber()}
	}
	return Step{}
}

// currentCheck returns the wanted revision, if the check pod is that of its present attempt and it awaits a verdict.
func (o Observed) currentCheck() *Revision {
	r, check := o.Revision(o.Wanted), o.Check
	if r == nil || r.Checked || check == nil || check.Terminating {
		return nil
	}
	if check.Revision != r.Number || check.Attempt != r.Attempt {
		return nil
	}
	anotherServes := o.Pod.Serves() && o.Pod.Revision != r.Number
	if r.Number == o.LastServed() && !anotherServes {
		return nil
	}
	return r
}

func recordCheck(o Observed, now time.Time) Step {
	switch r := o.currentCheck(); {
	case r == nil:
	case o.Check.Passed: // Also after a failure: the kubelet goes on trying to pull an image.
		return o.checkedStep(r, MarkChecked)
	case r.Failure != nil:
	case o.Check.Unplaced && !r.Refused && now.Sub(o.Check.Created) >= PlacementTimeout:
		return o.checkedStep(r, SkipCheck)
	case o.Check.Fault != nil:
		return o.failedStep(r, *o.Check.Fault, now)
	}
	return Step{}
}

// recordFailedStart also counts a crash on probation as a failed start. It leaves a pod to the kubelet's restarts when
// there is nothing better to run.
func recordFailedStart(o Observed, now time.Time) Step {
	if o.Pod == nil || o.Pod.Fault == nil || o.Pod.Terminating {
		return Step{}
	}
	r := o.Revision(o.Pod.Revision)
	if r != nil && r.Failure == nil && (r.Number == o.Wanted || r.Served) && o.hasFallback(r) {
		return o.failedStep(r, *o.Pod.Fault, now)
	}
	return Step{}
}

func retry(o Observed, now time.Time) Step {
	r := o.Revision(o.Wanted)
	if r == nil || r.Failure == nil || !r.Failure.Transient || o.paused() {
		return Step{}
	}
	if now.Sub(r.Failure.At) < min(minBackoff<<min(r.Attempt, 10), maxBackoff) {
		return Step{}
	}
	marks := o.retainedMarks(r)
	marks.Attempt++
	return Step{Retry, r.Number, marks}
}

// keepServing gets a pod running while none serves.
func keepServing(o Observed, now time.Time) Step {
	if o.Suspend || o.Pod.Serves() {
		return Step{}
	}
	target := o.Wanted
	if r := o.Revision(target); r == nil || r.Failure != nil || r.Refused {
		target = cmp.Or(o.LastServed(), target)
	}
	switch pod := o.Pod; {
	case pod == nil && target != 0 && !o.Blocked:
		return Step{Action: StartPod, Revision: target}
	case pod == nil || pod.Terminating:
	case pod.Ended && now.Sub(pod.Created) >= MinLifetime, target != 0 && pod.Revision != target && !o.Blocked:
		return Step{Action: DeletePod, Revision: pod.Revision}
	}
	return Step{}
}

// rollingOut returns the wanted revision, if it is to replace the one that serves.
func (o Observed) rollingOut() *Revision {
	r := o.Revision(o.Wanted)
	if r == nil || r.Failure != nil || o.paused() || !o.Pod.Serves() || o.Pod.Revision == r.Number {
		return nil
	}
	return r
}

func rollOut(o Observed, _ time.Time) Step {
	switch r := o.rollingOut(); {
	case r == nil:
	case o.Upgrade && !r.Admitted:
		marks := r.Marks
		marks.Admitted = true
		return Step{Admit, r.Number, marks}
	case r.Checked && (o.Check == nil || o.Check.Terminating): // Under a quota, the new pod may need the check's share.
		return Step{Action: DeletePod, Revision: o.Pod.Revision}
	case o.Check == nil:
		return Step{Action: StartCheck, Revision: r.Number}
	}
	return Step{}
}

// deleteCheck removes the check pod, unless it is under way or has failed: that one stays for its log.
func deleteCheck(o Observed, _ time.Time) Step {
	if o.Check == nil || o.Check.Terminating || o.currentCheck() != nil && !o.Suspend {
		return Step{}
	}
	return Step{Action: DeleteCheck, Revision: o.Check.Revision}
}

func prune(o Observed, _ time.Time) Step {
	for _, r := range o.Revisions {
		mounted := o.Pod != nil && o.Pod.Revision == r.Number || o.Check != nil && o.Check.Revision == r.Number
		needed := r.Number == o.Wanted || r.Number == o.LastServed() || r.Number == o.LastGood()
		step := Step{Action: Prune, Revision: r.Number}
		if !mounted && !needed && r.Number <= o.Recorded && !o.skips(step) {
			return step
		}
	}
	return Step{}
}

// retainedMarks returns the marks that outlast a verdict. The last good revision stays good when it is wanted again,
// since the one that it is to replace is on probation.
func (o Observed) retainedMarks(r *Revision) Marks {
	return Marks{Checked: r.Checked, Refused: r.Refused, Attempt: r.Attempt, Good: r.Number == o.LastGood()}
}

func (o Observed) checkedStep(r *Revision, action Action) Step {
	marks := o.retainedMarks(r)
	marks.Admitted, marks.Checked = r.Admitted, true
	marks.Refused = false
	return Step{action, r.Number, marks}
}

func (o Observed) failedStep(r *Revision, fault Fault, now time.Time) Step {
	marks := o.retainedMarks(r)
	marks.Failure = &Failure{Fault: fault, At: now}
	marks.Refused = r.Refused || fault.Refusal
	return Step{MarkFailed, r.Number, marks}
}
