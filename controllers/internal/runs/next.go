// Package runs decides what becomes of a HarnessRun. It reads nothing and writes nothing.
//
// A run that nothing holds up takes three writes: the mark with the finalizer, the result, and the release of the
// finalizer. A turn that takes a while adds the status Running.
package runs

import (
	"time"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

const (
	defaultTimeout = 24 * time.Hour
	// settleTime is how long a passing state must last before it is worth a write.
	settleTime = time.Second
	// deletionGrace is how long a deleted run waits for an agent that does not answer.
	deletionGrace = 30 * time.Second
)

// Facts is all that the next step depends on.
type Facts struct {
	Run   *v1.HarnessRun
	Agent Agent
	Heard Heard
	// Behind says that an earlier run of its session has not finished.
	Behind bool
	Now    time.Time
}

// Action is a kind of step.
type Action string

// The actions. All but the first two are one write.
const (
	Wait Action = "Wait"
	// Ask makes a request of the agent, unless it is under way.
	Ask Action = "Ask"
	// Mark writes [SetMark] for the session that was heard of.
	Mark        Action = "Mark"
	WriteStatus Action = "WriteStatus"
	// Acknowledge brings a finished run's observedGeneration up to date.
	Acknowledge Action = "Acknowledge"
	// Release removes the finalizer, and Abandon does so although the turn could not be cancelled.
	Release Action = "Release"
	Abandon Action = "Abandon"
	Delete  Action = "Delete"
)

// Step is what to do next.
type Step struct {
	Action  Action
	Request Request
	Status  v1.HarnessRunStatus
	// Until is when to decide again if nothing happens before. It is zero if time changes nothing.
	Until time.Time
}

// until returns the step with a further time at which to decide again.
func (s Step) until(at time.Time) Step {
	if s.Until.IsZero() || at.Before(s.Until) {
		s.Until = at
	}
	return s
}

// Next returns the next step.
func Next(f Facts) Step {
	switch {
	case f.Run.DeletionTimestamp != nil:
		return f.whileDeleted()
	case f.Run.Status.Phase.Finished():
		return f.whileFinished()
	}
	if status, finished := f.result(); finished {
		return Step{Action: WriteStatus, Status: status}
	}
	if f.Run.Spec.Cancel || f.timedOut() {
		return f.stop()
	}
	return f.withProgress(f.advance()).until(f.deadline())
}

func (f Facts) timeout() time.Duration {
	if f.Run.Spec.Timeout == nil {
		return defaultTimeout
	}
	return f.Run.Spec.Timeout.Duration
}

func (f Facts) deadline() time.Time { return f.Run.CreationTimestamp.Add(f.timeout()) }

func (f Facts) timedOut() bool { return !f.Now.Before(f.deadline()) }

// isUnsent reports whether the agent certainly lacks the turn, and never had it.
func (f Facts) isUnsent() bool { return f.Heard.Unsent || !mayBeSent(f.Run) }

// advance takes the turn to the agent, and follows it there.
func (f Facts) advance() Step {
	switch {
	case !f.isUnsent():
		return f.ask(Follow)
	case f.Agent.Obstacle != Cause{} || f.Behind || f.Heard.Sending:
		return Step{Action: Wait}
	case f.Heard.SessionCreated == "":
		return f.ask(OpenSession)
	case f.Heard.SessionCreated != markOf(f.Run):
		return Step{Action: Mark}
	default:
		return f.ask(Submit)
	}
}

// ask lets no request overtake a Submit, and only a first Cancel cut the pause after a failure short.
func (f Facts) ask(request Request) Step {
	isUrgent := request == Cancel && f.Heard.Failed != Cancel
	switch {
	case !f.Agent.hasEndpoint() || f.Heard.Sending:
		return Step{Action: Wait}
	case f.Now.Before(f.Heard.RetryAt) && !isUrgent:
		return Step{Action: Wait, Until: f.Heard.RetryAt}
	default:
		return Step{Action: Ask, Request: request}
	}
}

// withProgress puts a write of the status before a step, if there is something new and lasting to say.
func (f Facts) withProgress(step Step) Step {
	status, isNew := f.progress()
	settled := f.Heard.Since.Add(settleTime)
	switch {
	case !isNew || step.Action == Mark:
		return step
	case status.Phase != v1.RunWaiting && f.Now.Before(settled):
		return step.until(settled)
	default:
		return Step{Action: WriteStatus, Status: status}
	}
}

// stop ends a run that is cancelled or has timed out. The agent is asked first, since the turn may have a result.
func (f Facts) stop() Step {
	mayAnswer := f.Agent.hasEndpoint() && f.Heard.Failed != Cancel
	if f.Heard.Sending || mayAnswer && !f.isUnsent() && !f.Heard.Lost {
		return f.ask(Cancel)
	}
	return Step{Action: WriteStatus, Status: f.stopped()}
}

func (f Facts) whileFinished() Step {
	if f.Run.Status.ObservedGeneration != f.Run.Generation {
		return Step{Action: Acknowledge}
	}
	step := f.release()
	ttl, finished := f.Run.Spec.TTLAfterFinished, f.Run.Status.CompletionTime
	if ttl == nil || finished == nil || step.Action == Release {
		return step
	}
	expiry := finished.Add(ttl.Duration)
	if f.Now.Before(expiry) {
		return step.until(expiry)
	}
	return Step{Action: Delete}
}

func (f Facts) whileDeleted() Step {
	step := f.release()
	if !hasFinalizer(f.Run) || step.Action == Release {
		return step
	}
	// The grace includes a try, so that an operator which was down for longer does not give up without one.
	limit := f.Run.DeletionTimestamp.Add(deletionGrace)
	hasTried := f.Heard.Failed == Cancel || !f.Agent.hasEndpoint()
	switch {
	case f.Agent.isAway():
		return Step{Action: Abandon}
	case f.Now.Before(limit):
		return step.until(limit)
	case hasTried:
		return Step{Action: Abandon}
	default:
		return step
	}
}

// release sees to it that no turn outlives its run, and then lets the run go.
func (f Facts) release() Step {
	switch {
	case !hasFinalizer(f.Run) || f.Heard.Sending:
		return Step{Action: Wait}
	case f.Heard.turnIsOver() || !mayBeSent(f.Run):
		return Step{Action: Release}
	default:
		return f.ask(Cancel)
	}
}
