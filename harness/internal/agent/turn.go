package agent

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/internal/feed"
	"github.com/oharness/oharness-operator/harness/internal/host"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/plugin"
)

// maxPrompt is the size of a turn's text, in bytes.
const maxPrompt = 1 << 20

// turn is what the agent of a turn shares with its subagents.
type turn struct {
	engine  *Engine
	id      string
	session store.Session
	request api.TurnRequest
	model   *host.Model
	journal *journal
	budget  budget
	cancel  context.CancelCauseFunc
	// planModeSet says that the session has turned plan mode on since the turn began.
	planModeSet *atomic.Bool
	// system is the prompt, evaluated once when the turn begins.
	system string
}

// StartTurn accepts a turn, and returns once its prompt is on disk. The turn outlives ctx.
func (e *Engine) StartTurn(ctx context.Context, sessionID string, request api.TurnRequest) (*Run, error) {
	if strings.TrimSpace(request.Text) == "" {
		return nil, api.CodeInvalidRequest.Errorf(`a turn needs a "text"`)
	}
	if len(request.Text) > maxPrompt {
		return nil, api.CodeTooLarge.Errorf("the text of a turn has at most %d bytes", maxPrompt)
	}
	life, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	run := &Run{cancel: cancel, done: make(chan struct{})}
	if err := e.claim(sessionID, run); err != nil {
		cancel(err)
		return nil, err
	}
	t := &turn{
		engine:      e,
		id:          newID("turn"),
		request:     request,
		budget:      budget{limits: e.Limits},
		cancel:      cancel,
		planModeSet: &run.plan,
	}
	history, err := t.begin(ctx, sessionID)
	if err != nil {
		cancel(err)
		e.release(sessionID, func() {})
		run.end(api.Turn{})
		e.active.Done()
		return nil, err
	}
	run.from = follower{
		engine:  e,
		session: t.session.Number,
		feed:    t.journal.feed,
		at:      feed.Cursor{Seq: t.session.LastSeq},
	}
	go func() {
		defer e.active.Done()
		defer cancel(nil)
		defer t.journal.close()
		t.run(life, run, history)
	}()
	return run, nil
}

// begin loads the conversation and adds the prompt to it.
func (t *turn) begin(ctx context.Context, sessionID string) (history *transcript, err error) {
	e := t.engine
	t.session, err = e.Store.Session(ctx, sessionID)
	if err != nil {
		return nil, err
	}
	t.model, err = e.Registry.Model(cmp.Or(t.session.Model, e.Model))
	if err != nil {
		return nil, err
	}
	if err := e.endOpenTurn(ctx, &t.session); err != nil {
		return nil, err
	}
	history, err = t.loadTranscript(ctx)
	if err != nil {
		return nil, err
	}
	t.journal = e.openJournal(t.session, t.id)
	history.apply(t.journal.stage(store.Record{Event: api.Event{Type: api.EventTurnStarted, Text: t.request.Text}}))
	err = t.journal.commit(ctx)
	if err != nil {
		t.journal.close()
	}
	return history, err
}

func (t *turn) run(ctx context.Context, run *Run, history *transcript) {
	e, started := t.engine, time.Now()
	e.Metrics.TurnStarted()
	timeout := time.Duration(e.Limits.TurnTimeout)
	ctx, stop := context.WithTimeoutCause(ctx, timeout,
		api.CodeTurnTimeout.Errorf("the turn reached limits.turnTimeout, %s", timeout))
	defer stop()

	e.Registry.TurnStart(ctx, plugin.TurnStart{SessionID: t.session.ID, TurnID: t.id, Text: t.request.Text})
	var text string
	err := t.buildPrompt(ctx)
	if err == nil {
		text, err = newAgent(t, history).runLoop(ctx)
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}

	// The session is free before anyone learns of the end, so that a client can send its next turn at once.
	ctx = context.WithoutCancel(ctx)
	outcome, publish := t.journal.end(ctx, outcomeOf(t.id, text, t.budget.used, err))
	e.Registry.TurnEnd(ctx, plugin.TurnEnd{
		SessionID: t.session.ID, TurnID: t.id, State: string(outcome.State), Text: outcome.Text, Usage: outcome.Usage,
	})
	e.Metrics.TurnEnded(outcome.State, time.Since(started))
	if outcome.State == api.TurnFailed {
		cause := outcome.Error.Message
		if outcome.Error.Code == api.CodeInternal {
			cause = err.Error()
		}
		e.Log.Warn("turn failed", "session", t.session.ID, "turn", t.id, "code", outcome.Error.Code, "error", cause)
	}
	history.noteOutcome(&outcome)
	t.cacheTranscript(history)
	run.lastSeq.Store(t.journal.lastSeq)
	e.release(t.session.ID, publish)
	run.end(outcome)
}

func (t *turn) planning() bool {
	return t.session.PlanMode || t.planModeSet.Load() || t.engine.Gate.Mode() == config.ModePlan
}

// commit stores what is staged. If it cannot, the turn ends, so that nothing happens which the disk does not know of.
func (t *turn) commit(ctx context.Context) {
	if err := t.journal.commit(ctx); err != nil {
		t.cancel(err)
	}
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
		return known
	}
	if model, ok := errors.AsType[*plugin.ModelError](err); ok {
		return &api.Error{Code: api.Code(cmp.Or(model.Kind, plugin.ModelRejected)), Message: model.Message}
	}
	return api.CodeInternal.Errorf("the harness failed; its log has the cause")
}

// Cancel ends the session's running turn, if it has one, and waits for that.
func (e *Engine) Cancel(ctx context.Context, sessionID string) error {
	run := e.runOf(sessionID)
	if run == nil || !run.isTurn() {
		_, err := e.Store.Session(ctx, sessionID)
		return err
	}
	run.Cancel()
	_, err := run.Wait(ctx)
	return err
}
