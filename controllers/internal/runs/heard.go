package runs

import (
	"errors"
	"strings"
	"time"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/harness/api"
)

const (
	firstPause = 100 * time.Millisecond
	maxPause   = 10 * time.Second
)

// Request is something that the agent is asked.
type Request string

// The requests.
const (
	// OpenSession makes the run's session, unless it exists.
	OpenSession Request = "OpenSession"
	// Submit sends the turn.
	Submit Request = "Submit"
	// Follow returns the turn, if need be once it has changed.
	Follow Request = "Follow"
	// Cancel ends the turn, unless it has ended, and returns it.
	Cancel Request = "Cancel"
)

// ConnectionError is a request that got no answer from a harness.
type ConnectionError struct {
	// Why is fit for status: none of its words are the pod's.
	Why string
	// NotSent says that the request cannot have arrived.
	NotSent bool
}

func (e *ConnectionError) Error() string { return e.Why }

// Reply is what came of a request.
type Reply struct {
	// Err is an [*api.Error] or a [*ConnectionError].
	Err error
	// Turn is nil if the agent lacks it, and after OpenSession.
	Turn *api.Turn
	// Question is what a waiting turn asks, if that could be found out.
	Question *Question
	// SessionCreated is set when there is no Turn, but its session exists.
	SessionCreated string
}

// Question is what is kept of an [api.Interaction].
type Question struct {
	ID, Tool string
	Kind     api.InteractionKind
}

// Heard is what this process knows of a run from its agent. Nothing depends on its surviving.
type Heard struct {
	// Since is when the run was first seen, or last came a step further.
	Since time.Time
	// Sending says that a Submit is under way.
	Sending bool
	// SessionCreated, Turn and Question are from the latest reply that had them.
	SessionCreated string
	Turn           *api.Turn
	Question       *Question
	// Unsent says that the turn has not arrived anywhere, whatever the mark allows.
	Unsent bool
	// Lost says that it may have arrived, and is gone.
	Lost bool
	// Refusal says why the agent will never take it.
	Refusal Cause
	// Failure says why the last request, which was Failed, has to be made again, and RetryAt when.
	Failure Cause
	Failed  Request
	RetryAt time.Time

	pause time.Duration
}

// Marked returns what is known once this process has marked a run that was not sent.
func (h Heard) Marked(now time.Time) Heard {
	h.Unsent = true
	h.Since = now
	return h
}

// WithoutFailure returns what is known once the agent has changed, so that a request is worth making at once.
func (h Heard) WithoutFailure() Heard {
	h.Failure = Cause{}
	h.Failed = ""
	h.RetryAt = time.Time{}
	h.pause = 0
	return h
}

// After returns what is known after a reply.
func (h Heard) After(request Request, reply Reply, run *v1.HarnessRun, now time.Time) Heard {
	h.Sending = false
	if reply.Err != nil {
		return h.afterError(request, reply.Err, now)
	}
	if reply.Turn != nil {
		return h.afterTurn(reply, now)
	}
	h.Failure = Cause{}
	h.Failed = ""
	h.SessionCreated = reply.SessionCreated
	if request == OpenSession || h.Unsent {
		return h
	}
	wasSeen := h.Turn != nil || run.Status.StartTime != nil
	h.Unsent = !wasSeen && reply.SessionCreated == markOf(run)
	h.Lost = !h.Unsent
	return h
}

func (h Heard) afterTurn(reply Reply, now time.Time) Heard {
	if h.Turn == nil || h.Turn.State == api.TurnWaiting {
		h.Since = now
	}
	h.Turn = reply.Turn
	h.Question = reply.Question
	h.Unsent = false
	return h.WithoutFailure()
}

func (h Heard) afterError(request Request, err error, now time.Time) Heard {
	h.Failure = failureOf(err)
	h.Failed = request
	h.pause = min(max(2*h.pause, firstPause), maxPause)
	h.RetryAt = now.Add(h.pause)
	if request != Submit {
		return h
	}
	h.Unsent = changedNothing(err)
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		h.Refusal = finalRefusalOf(refusal)
		if refusal.Code == api.CodeNotFound {
			h.SessionCreated = ""
		}
	}
	return h
}

// changedNothing reports whether the agent has certainly not taken a request that failed.
func changedNothing(err error) bool {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		// A request whose token changes while it is served also gets "unauthorized".
		return refusal.Code == api.CodeTooManyTurns || refusal.Code == api.CodeShuttingDown ||
			refusal.Code == api.CodeNotFound || finalRefusalOf(refusal) != Cause{}
	}
	connection, ok := errors.AsType[*ConnectionError](err)
	return ok && connection.NotSent
}

func finalRefusalOf(refusal *api.Error) Cause {
	switch refusal.Code {
	case api.CodeInvalidRequest, api.CodeTooLarge, api.CodeForbidden, api.CodeTurnConflict, api.CodeUnknownModel:
		if strings.HasPrefix(refusal.Message, "outputSchema") {
			return causef(v1.ReasonSchemaInvalid, "spec.%s", oneLine(refusal.Message))
		}
		return causef(v1.ReasonTurnRefused, "the agent refused the turn: %s", describeError(refusal))
	default:
		return Cause{}
	}
}

func failureOf(err error) Cause {
	refusal, ok := errors.AsType[*api.Error](err)
	switch {
	case !ok:
		return causef(v1.ReasonAgentUnavailable, "the operator cannot ask the agent on port %d: %s", v1.APIPort, err)
	case refusal.Code == api.CodeMethodNotAllowed:
		return causef(v1.ReasonHarnessTooOld, "the Harness's image has no durable turns; move it to a newer one")
	case refusal.Code == api.CodeTooManyTurns:
		return causef(v1.ReasonQueueFull, "the agent's queue is full; the operator keeps trying")
	case refusal.Code == api.CodeShuttingDown:
		return causef(v1.ReasonHarnessNotReady, "the agent is restarting")
	case refusal.Code == api.CodeUnauthorized:
		return causef(v1.ReasonAgentUnavailable, "the agent's pod has yet to be given its new token")
	default:
		return causef(v1.ReasonAgentUnavailable, "the agent failed a request: %s", describeError(refusal))
	}
}

// turnIsOver reports whether the agent is known to have no unfinished turn of the run.
func (h Heard) turnIsOver() bool { return h.Lost || h.Unsent || h.Turn != nil && h.Turn.State.Ended() }
