package agent

import (
	"context"
	"errors"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/plugin"
)

// ErrStopped is the cause with which a harness that closes stops its turns. A durable one pauses; any other ends.
var ErrStopped = api.CodeInterrupted.Errorf("the harness stopped during the turn")

// errPaused unwinds the loop of a durable turn that waits for an approval or is being handed over.
var errPaused = errors.New("the turn has paused")

// commitError is the cause of a turn that could not store its events.
type commitError struct{ error }

func (e commitError) Unwrap() error { return e.error }

// mustPause reports whether an error makes this turn pause, where it would end one that is not durable.
func (t *Turn) mustPause(err error) bool {
	_, commitFailed := errors.AsType[commitError](err)
	return t.Durable && (commitFailed || errors.Is(err, errPaused) || errors.Is(err, ErrStopped))
}

// failedByPause reports whether a step failed only because the turn is pausing.
func (t *Turn) failedByPause(ctx context.Context, err error) bool {
	return err != nil && (t.mustPause(err) || t.mustPause(context.Cause(ctx)))
}

// handover is closed when the turn must start no further step. For a turn that is not durable, that is never.
func (t *Turn) handover() <-chan struct{} {
	if !t.Durable {
		return nil
	}
	return t.runner.handover
}

// checkPause returns errPaused if the turn must not start another step in this process.
func (t *Turn) checkPause(ctx context.Context) error {
	select {
	case <-t.handover():
		return errPaused
	default:
	}
	if t.mustPause(context.Cause(ctx)) {
		return errPaused
	}
	return nil
}

// storePause commits what the turn has done, with the questions on which it waits, and returns its state. The questions
// are stored no earlier than this, so that an answer never meets a turn that is still writing.
func (t *Turn) storePause(ctx context.Context) api.TurnState {
	questions := t.approvals.records
	for _, question := range questions {
		t.journal.Stage(question)
	}
	if len(questions) == 0 {
		t.journal.Stage(store.Record{Event: api.Event{Type: api.EventTurnPaused}})
	}
	err := t.journal.Commit(ctx)
	if err != nil || len(questions) == 0 {
		return api.TurnRunning // If the commit failed, the turn goes on from the one before.
	}
	for _, question := range questions {
		t.reportQuestion(ctx, question.Interaction)
	}
	return api.TurnWaiting
}

// reportQuestion tells the log and the plugins of a question that has just been stored.
func (t *Turn) reportQuestion(ctx context.Context, question *api.Interaction) {
	t.runner.Log.Info("turn is waiting for a person",
		"session", t.session.ID, "turn", t.ID, "question", question.ID, "kind", question.Kind, "tool", question.Tool)
	t.runner.Registry.QuestionOpen(asOwner(ctx, t.session), plugin.QuestionOpen{
		SessionID: t.session.ID, TurnID: t.ID, QuestionID: question.ID, Kind: string(question.Kind),
		Tool: question.Tool, Subject: question.Subject, Service: question.Service,
	})
}
