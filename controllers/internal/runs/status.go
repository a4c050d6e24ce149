package runs

import (
	"cmp"
	"fmt"
	"math"
	"regexp"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/harness/api"
)

// safeID matches an id that can be pasted into a shell.
var safeID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$`)

// progress returns the status of a run that has not finished, and whether it is news. While nothing has been heard,
// as after a restart of the operator, the old one stands.
func (f Facts) progress() (_ v1.HarnessRunStatus, isNew bool) {
	old := f.Run.Status
	phase := cmp.Or(old.Phase, v1.RunPending)
	cause := cmp.Or(f.Agent.Obstacle, f.Heard.Failure)
	switch turn := f.Heard.Turn; {
	case turn != nil && turn.State == api.TurnWaiting:
		phase = v1.RunWaiting
		cause = cmp.Or(cause, f.question())
	case turn != nil:
		phase = v1.RunRunning
		cause = cmp.Or(cause, causef(v1.ReasonAccepted, "the agent has the turn"))
	case f.Behind:
		cause = cmp.Or(cause, causef(v1.ReasonQueued, "an earlier run of its session has not finished"))
	}
	if cause == (Cause{}) || phase == old.Phase && cause == (Cause{old.Reason, old.Message}) {
		return old, false
	}
	return f.status(phase, cause), true
}

func (f Facts) question() Cause {
	q := f.Heard.Question
	harness := f.Run.Spec.HarnessRef.Name
	if q == nil || !safeID.MatchString(q.ID) {
		const format = "a call waits for a person. See: kubectl harness approvals %s -n %s"
		return causef(v1.ReasonAnswerNeeded, format, harness, f.Run.Namespace)
	}
	need := "approval"
	if q.Kind == api.KindConnect {
		need = "an account to be connected"
	}
	const format = "tool %.100q waits for %s. Run: kubectl harness approve %s %s -n %s"
	return causef(v1.ReasonAnswerNeeded, format, q.Tool, need, harness, q.ID, f.Run.Namespace)
}

// result returns the last status of a run, if the agent has decided it.
func (f Facts) result() (_ v1.HarnessRunStatus, finished bool) {
	switch turn := f.Heard.Turn; {
	case turn != nil && turn.State.Ended():
		return f.ended(*turn), true
	case f.Heard.Refusal != Cause{}:
		return f.status(v1.RunFailed, f.Heard.Refusal), true
	case f.Heard.Lost && !f.Run.Spec.Cancel:
		const message = "the agent has lost the turn's session, as an ephemeral Harness does when it restarts. " +
			"The turn may have run, and so is not sent again"
		return f.status(v1.RunFailed, Cause{v1.ReasonTurnLost, message}), true
	default:
		return v1.HarnessRunStatus{}, false
	}
}

// stopped returns the last status of a run that is stopped without a result.
func (f Facts) stopped() v1.HarnessRunStatus {
	phase, cause := f.whyCancelled()
	if !f.isUnsent() && !f.Heard.Lost {
		cause.Message += ". The agent could not be reached: its turn may go on until it can"
	}
	return f.status(phase, cause)
}

func (f Facts) whyCancelled() (v1.RunPhase, Cause) {
	switch {
	case f.Run.Spec.Cancel:
		return v1.RunCancelled, causef(v1.ReasonCancelled, "spec.cancel was set")
	case f.timedOut():
		cause := causef(v1.ReasonTimedOut, "it did not finish within %s", f.timeout())
		if last := f.Run.Status.Reason; last != "" {
			cause.Message += fmt.Sprintf(", and was last %s (%s)", f.Run.Status.Phase, last)
		}
		return v1.RunFailed, cause
	default:
		return v1.RunCancelled, causef(v1.ReasonCancelled, "somebody cancelled its turn at the agent")
	}
}

func (f Facts) ended(turn api.Turn) v1.HarnessRunStatus {
	phase, cause := f.outcome(turn)
	status := f.status(phase, cause)
	status.Text = statusText(turn.Text)
	status.RefusedCalls = int32(min(max(turn.RefusedCalls, 0), math.MaxInt32)) //nolint:gosec // It is clamped.
	status.Usage = v1.RunUsage{InputTokens: turn.Usage.InputTokens, OutputTokens: turn.Usage.OutputTokens}
	if phase == v1.RunSucceeded && f.Run.Spec.OutputSchema != nil {
		status.Output = statusOutput(turn.Output)
	}
	return status
}

func (f Facts) outcome(turn api.Turn) (v1.RunPhase, Cause) {
	failure := cmp.Or(turn.Error, &api.Error{Code: api.Code(turn.State), Message: "the agent does not say why"})
	wantsOutput := f.Run.Spec.OutputSchema != nil
	switch {
	case turn.State == api.TurnCancelled:
		return f.whyCancelled()
	case failure.Code == api.CodeInvalidOutput:
		return v1.RunFailed, Cause{v1.ReasonOutputInvalid, oneLine(failure.Message)}
	case failure.Code == api.CodeBudgetExceeded:
		return v1.RunFailed, Cause{v1.ReasonBudgetExceeded, oneLine(failure.Message)}
	case turn.State != api.TurnCompleted:
		return v1.RunFailed, Cause{v1.ReasonTurnFailed, describeError(failure)}
	case wantsOutput && turn.Output == "":
		return v1.RunFailed, causef(v1.ReasonOutputInvalid, "the agent gave no output")
	case wantsOutput && statusOutput(turn.Output) == nil:
		const format = "the turn completed, but status holds an output of at most %d KiB and %d levels, " +
			"whose numbers fit 64 bits. See: kubectl harness export %s --session %s -n %s"
		return v1.RunFailed, causef(v1.ReasonOutputTooLarge, format, maxOutput>>10, maxOutputDepth,
			f.Run.Spec.HarnessRef.Name, SessionID(f.Run), f.Run.Namespace)
	case turn.RefusedCalls > 0:
		const format = "the agent has answered, but %d of its tool calls did not get permission"
		return v1.RunSucceeded, causef(v1.ReasonCallsRefused, format, turn.RefusedCalls)
	default:
		return v1.RunSucceeded, causef(v1.ReasonCompleted, "the agent has answered")
	}
}

func (f Facts) status(phase v1.RunPhase, cause Cause) v1.HarnessRunStatus {
	now := metav1.NewTime(f.Now)
	status := *f.Run.Status.DeepCopy()
	status.ObservedGeneration = f.Run.Generation
	status.Phase = phase
	status.Reason = cause.Reason
	status.Message = cause.Message
	status.SessionID = SessionID(f.Run)
	if f.Run.Spec.Session != "" {
		status.Order = orderOf(f.Run)
	}
	if f.Heard.Turn != nil && status.StartTime == nil {
		status.StartTime = new(metav1.NewTime(f.Heard.Since))
	}
	if phase.Finished() {
		status.CompletionTime = &now
	}
	failed := phase.Finished() && phase != v1.RunSucceeded
	setCondition(&status, v1.ConditionComplete, phase == v1.RunSucceeded, now)
	setCondition(&status, v1.ConditionFailed, failed, now)
	setCondition(&status, v1.ConditionReconciling, !phase.Finished(), now)
	setCondition(&status, v1.ConditionStalled, failed, now)
	return status
}

// setCondition names no generation: the conditions of a finished run also hold after a late cancel.
func setCondition(status *v1.HarnessRunStatus, kind string, holds bool, now metav1.Time) {
	condition := metav1.Condition{
		Type: kind, Status: metav1.ConditionFalse, Reason: status.Reason, LastTransitionTime: now,
	}
	if holds {
		condition.Status = metav1.ConditionTrue
		condition.Message = status.Message
	}
	meta.SetStatusCondition(&status.Conditions, condition)
}
