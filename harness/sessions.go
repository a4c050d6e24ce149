package harness

import (
	"context"
	"iter"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/service"
)

// CreateSession starts a conversation.
func (h *Harness) CreateSession(ctx context.Context, settings api.SessionSettings) (api.Session, error) {
	return h.service.CreateSession(asToken(ctx), settings)
}

// EnsureSession starts a conversation under an id of 1 to 128 of the characters A-Z a-z 0-9 . _ -. If a session has the
// id already, it is returned as it is.
func (h *Harness) EnsureSession(ctx context.Context, id string, settings api.SessionSettings) (api.Session, error) {
	session, _, err := h.service.EnsureSession(asToken(ctx), id, settings)
	return session, err
}

// Session returns one session.
func (h *Harness) Session(ctx context.Context, id string) (api.Session, error) {
	return h.service.Session(asToken(ctx), id)
}

// Sessions returns a page of sessions, newest first. The cursor of the first page is empty.
func (h *Harness) Sessions(ctx context.Context, cursor string) (api.List[api.Session], error) {
	return h.service.Sessions(asToken(ctx), service.SessionQuery{Cursor: cursor})
}

// UpdateSession changes a session's settings.
func (h *Harness) UpdateSession(ctx context.Context, id string, settings api.SessionSettings) (api.Session, error) {
	return h.service.UpdateSession(asToken(ctx), id, settings)
}

// DeleteSession removes a session whose turns have all ended.
func (h *Harness) DeleteSession(ctx context.Context, id string) error {
	return h.service.DeleteSession(asToken(ctx), id)
}

// Events yields the session's events after the one with the id after, or with "" from its first: the stored ones, and
// then new ones as they happen. It ends with ctx, the session or the harness, or at an event that cannot be read.
func (h *Harness) Events(ctx context.Context, sessionID, after string) (iter.Seq[api.Event], error) {
	batches, err := h.service.Follow(asToken(ctx), sessionID, after)
	if err != nil {
		return nil, err
	}
	return func(yield func(api.Event) bool) {
		for batch := range batches {
			for _, item := range batch.Items {
				event, err := h.service.Load(ctx, batch.Session, item)
				if err != nil || !yield(event) {
					return
				}
			}
		}
	}, nil
}

// Interactions lists the open questions of all sessions, oldest first. It leaves out any that cannot be read.
func (h *Harness) Interactions() []api.Interaction {
	all := []api.Interaction{}
	for cursor := ""; ; {
		page, _ := h.service.Interactions(asToken(context.Background()), "", cursor) // The store logs a failure.
		all = append(all, page.Items...)
		if page.Next == "" {
			return all
		}
		cursor = page.Next
	}
}

// Answer answers an open question.
func (h *Harness) Answer(ctx context.Context, id string, answer api.Answer) (api.Interaction, error) {
	return h.service.Answer(asToken(ctx), id, answer)
}
