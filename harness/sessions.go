package harness

import (
	"context"
	"iter"

	"github.com/oharness/oharness-operator/harness/api"
)

// CreateSession starts a conversation.
func (h *Harness) CreateSession(ctx context.Context, settings api.SessionSettings) (api.Session, error) {
	return h.engine.CreateSession(ctx, settings)
}

// Session returns one session.
func (h *Harness) Session(ctx context.Context, id string) (api.Session, error) {
	return h.engine.Session(ctx, id)
}

// Sessions returns a page of sessions, newest first. The cursor of the first page is empty.
func (h *Harness) Sessions(ctx context.Context, cursor string) (api.List[api.Session], error) {
	return h.engine.Sessions(ctx, cursor, 0)
}

// UpdateSession changes a session's settings.
func (h *Harness) UpdateSession(ctx context.Context, id string, settings api.SessionSettings) (api.Session, error) {
	return h.engine.UpdateSession(ctx, id, settings)
}

// DeleteSession removes a session that has no running turn.
func (h *Harness) DeleteSession(ctx context.Context, id string) error {
	return h.engine.DeleteSession(ctx, id)
}

// Run runs a turn and returns its outcome. A turn that was accepted and then failed is an outcome, not an error. When
// ctx ends, the turn is cancelled.
func (h *Harness) Run(ctx context.Context, sessionID string, request api.TurnRequest) (api.Turn, error) {
	run, err := h.engine.StartTurn(ctx, sessionID, request)
	if err != nil {
		return api.Turn{}, err
	}
	defer context.AfterFunc(ctx, run.Cancel)()
	return run.Wait(context.WithoutCancel(ctx))
}

// Cancel ends the session's running turn, if it has one, and waits for that.
func (h *Harness) Cancel(ctx context.Context, sessionID string) error {
	return h.engine.Cancel(ctx, sessionID)
}

// Events yields the session's events after the one with the id after, or with "" from its first: the stored ones, and
// then new ones as they happen. It ends with ctx, the session or the harness, or at an event that cannot be read.
func (h *Harness) Events(ctx context.Context, sessionID, after string) (iter.Seq[api.Event], error) {
	batches, err := h.engine.Follow(ctx, sessionID, after)
	if err != nil {
		return nil, err
	}
	return func(yield func(api.Event) bool) {
		for batch := range batches {
			for _, item := range batch.Items {
				event, err := h.engine.Load(ctx, batch.Session, item)
				if err != nil || !yield(event) {
					return
				}
			}
		}
	}, nil
}

// Interactions lists the open questions of all sessions, oldest first.
func (h *Harness) Interactions() []api.Interaction { return h.engine.Interactions("") }

// Answer answers an open question.
func (h *Harness) Answer(ctx context.Context, id string, answer api.Answer) (api.Interaction, error) {
	return h.engine.Answer(ctx, id, answer)
}
