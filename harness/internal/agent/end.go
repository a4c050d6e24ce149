package agent

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/journal"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/plugin"
)

// result is how [Turn.Run] left a turn.
type result struct {
	// paused says that the pause has yet to be stored.
	paused bool
	// outcome and publish are set if the turn has ended.
	outcome api.Turn
	publish func()
}

// Release lets go of the turn, and returns its state: ended, waiting, or running if it is to be resumed. Followers
// learn of that only now, so the caller holds the session meanwhile, and a client can send its next turn at once.
func (t *Turn) Release(ctx context.Context) api.Turn {
	defer t.journal.Close()
	switch {
	case t.result.paused:
		return api.Turn{ID: t.ID, State: t.storePause(ctx)}
	case t.result.publish == nil:
		return api.Turn{ID: t.ID, State: api.TurnRunning}
	}
	t.history.noteOutcome(&t.result.outcome)
	t.cacheTranscript()
	t.result.publish()
	return t.result.outcome
}

// end stores the outcome. If it cannot, a durable turn is left to go on from its last commit. Any other has failed; on
// disk it stays open, and is ended like one that a crash left.
func (t *Turn) end(ctx context.Context, text string, cause error, worked time.Duration) {
	if t.Durable && cause != nil {
		if err := t.stageMissingResults(ctx, cause); err != nil {
			return
		}
	}
	outcome := t.outcome(text, cause)
	outcome.Output = t.output.accepted
	ended := t.journal.Stage(store.Record{Event: api.Event{Type: api.EventTurnEnded, Turn: new(outcome)}})
	outcome = *ended.Turn // It has its timing now.
	publish, err := t.journal.CommitLast(ctx)
	if err != nil && t.Durable {
		return
	}
	if err != nil {
		cause = err
		outcome = t.outcome("", err)
		publish = func() { t.journal.Announce(api.Event{Type: api.EventTurnEnded, Turn: &outcome}) }
	}
	t.result = result{outcome: outcome, publish: publish}
	t.recorder.trace.turnEnded(outcome)
	t.runner.ReportEnd(ctx, t.session, outcome, worked)
	if outcome.State == api.TurnFailed {
		t.logFailure(outcome.Error, cause)
	}
}

func (t *Turn) outcome(text string, cause error) api.Turn {
	outcome := outcomeOf(t.ID, text, t.budget.used, cause)
	outcome.Cost = t.cost.Shown()
	outcome.RefusedCalls = int(t.refusedCalls.Load())
	return outcome
}

// stageMissingResults answers the calls that an earlier pause had left for later.
func (t *Turn) stageMissingResults(ctx context.Context, cause error) error {
	stored, err := t.runner.Store.Records(ctx, t.session.Number, t.session.OpenSeq, t.journal.LastSeq())
	if err != nil {
		return err
	}
	for _, record := range progressOf(append(stored, t.journal.Staged()...)).closingRecords(cause, true) {
		t.history.applyOwn(t.stage(record))
	}
	return nil
}

func (t *Turn) logFailure(failure *api.Error, cause error) {
	text := failure.Message
	if failure.Code == api.CodeInternal {
		text = cause.Error()
	}
	if failure.Code == api.CodeInvalidOutput { // Its message quotes the answer.
		text = "the model's answer does not fit outputSchema"
	}
	t.runner.Log.Warn("turn failed", "session", t.session.ID, "turn", t.ID, "code", failure.Code, "error", text)
}

// ReportEnd tells the plugins and the metrics that a turn has ended.
func (r *Runner) ReportEnd(ctx context.Context, session store.Session, outcome api.Turn, worked time.Duration) {
	ended := plugin.TurnEnd{
		SessionID: session.ID, TurnID: outcome.ID, State: string(outcome.State),
		Text: outcome.Text, Usage: outcome.Usage, RefusedCalls: outcome.RefusedCalls,
	}
	if outcome.Error != nil {
		ended.ErrorCode = string(outcome.Error.Code)
	}
	r.Registry.TurnEnd(asOwner(ctx, session), ended)
	r.Metrics.TurnEnded(outcome.State, worked)
}

// EndOpenTurn ends a session's open turn, on which no process works. Its questions are closed and its calls are
// answered, so that providers accept the conversation again. Nothing is run. It also returns how long the turn worked.
func (r *Runner) EndOpenTurn(ctx context.Context, session store.Session, cause error) (api.Turn, time.Duration, error) {
	p, err := r.readProgress(ctx, session)
	if err != nil {
		return api.Turn{}, 0, err
	}
	durable := session.DurableSeq == session.OpenSeq
	j := journal.Open(r.Store, &r.Feeds, session, p.start.TurnID, durable)
	defer j.Close()
	recorder := r.newRecorder(session, p)
	j.OnStage = recorder.observe
	var decisions []decision
	for _, question := range p.questions {
		if durable && question.Interaction.Kind == api.KindApproval {
			cancelled := decisionOn(question, api.OutcomeCancelled, sourceCancelled, p.start.Owner)
			decisions = append(decisions, cancelled)
			r.stageDecision(j, cancelled)
		}
	}
	for _, record := range p.closingRecords(cause, durable) {
		j.Stage(record)
		if record.Refused {
			p.refusedCalls++
		}
	}
	outcome := outcomeOf(p.start.TurnID, "", p.usage, cause)
	outcome.Cost = p.cost.Shown()
	outcome.RefusedCalls = p.refusedCalls
	j.Stage(store.Record{Event: api.Event{Type: api.EventTurnEnded, Turn: &outcome}})
	if err := j.Commit(ctx); err != nil {
		return api.Turn{}, 0, err
	}
	for _, made := range decisions {
		r.auditDecision(made)
	}
	recorder.trace.turnEnded(outcome)
	return outcome, p.worked, nil
}

func outcomeOf(id, text string, usage plugin.Usage, err error) api.Turn {
	outcome := api.Turn{ID: id, State: api.TurnCompleted, Text: text, Usage: usage}
	if err == nil {
		return outcome
	}
	outcome.Error = userFacingError(err)
	switch outcome.Error.Code {
	case api.CodeCancelled:
		outcome.State = api.TurnCancelled
	case api.CodeInterrupted:
		outcome.State = api.TurnInterrupted
	default:
		outcome.State = api.TurnFailed
	}
	return outcome
}

// userFacingError returns the form of an error that a user may see.
func userFacingError(err error) *api.Error {
	if known, ok := errors.AsType[*api.Error](err); ok {
		return new(*known)
	}
	if model, ok := errors.AsType[*plugin.ModelError](err); ok {
		return &api.Error{Code: api.Code(cmp.Or(model.Kind, plugin.ModelRejected)), Message: model.Message}
	}
	return api.CodeInternal.Errorf("the harness failed; its log has the cause")
}
