package harness

import (
	"context"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/service"
)

// Run runs a turn and returns its outcome. A turn that was accepted and then failed is an outcome, not an error. When
// ctx ends, the turn is cancelled. It does not outlive the harness, as one of [Harness.Submit] does.
func (h *Harness) Run(ctx context.Context, sessionID string, request api.TurnRequest) (api.Turn, error) {
	run, err := h.service.StartTurn(asToken(ctx), sessionID, request)
	if err != nil {
		return api.Turn{}, err
	}
	defer context.AfterFunc(ctx, run.Cancel)()
	return run.Wait(context.WithoutCancel(ctx))
}

// Submit stores a durable turn, which runs after the session's earlier ones and goes on after any restart. The id is
// the caller's choice, as in [Harness.EnsureSession]. Submitting the same request again changes nothing; another one
// under the same id is refused with [api.CodeTurnConflict].
func (h *Harness) Submit(ctx context.Context, sessionID, turnID string, request api.TurnRequest) (api.Turn, error) {
	turn, _, err := h.service.Submit(asToken(ctx), sessionID, turnID, request)
	return turn, err
}

// Turn returns a turn as it is now.
func (h *Harness) Turn(ctx context.Context, sessionID, turnID string) (api.Turn, error) {
	return h.service.Turn(asToken(ctx), sessionID, turnID)
}

// WaitTurn returns a turn once it has ended or waits for a person. If the harness closes first, the error has
// [api.CodeShuttingDown]. The turn goes on if ctx ends.
func (h *Harness) WaitTurn(ctx context.Context, sessionID, turnID string) (api.Turn, error) {
	return h.service.WaitTurn(asToken(ctx), sessionID, turnID, nil)
}

// Turns returns a page of a session's turns, oldest first. The cursor of the first page is empty.
func (h *Harness) Turns(ctx context.Context, sessionID, cursor string) (api.List[api.Turn], error) {
	return h.service.Turns(asToken(ctx), sessionID, service.TurnQuery{Cursor: cursor})
}

// CancelTurn ends a turn that is queued, running or waiting, and returns it. One that has ended stays as it is.
func (h *Harness) CancelTurn(ctx context.Context, sessionID, turnID string) (api.Turn, error) {
	return h.service.CancelTurn(asToken(ctx), sessionID, turnID)
}

// Cancel ends the turn that runs or waits in the session, if there is one, and waits for that. Queued turns stay.
func (h *Harness) Cancel(ctx context.Context, sessionID string) error {
	return h.service.Cancel(asToken(ctx), sessionID)
}
