package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/oharness/oharness-operator/harness/api"
)

// waitQuery holds a reply for less than the minute after which proxies commonly give up.
const waitQuery = "?wait=30s"

// Run runs a turn and returns its outcome. The turn goes on if ctx ends; see [Client.Cancel]. It does not outlive the
// harness's process, as one of [Client.Submit] does.
func (c *Client) Run(ctx context.Context, sessionID string, request api.TurnRequest) (api.Turn, error) {
	return call[api.Turn](ctx, c, http.MethodPost, sessionPath(sessionID)+"/turns", request)
}

// Submit stores a durable turn, which runs after the session's earlier ones and goes on after any restart. The id is
// the caller's choice, as in [Client.EnsureSession]. Submitting the same request again changes nothing; another one
// under the same id is refused with [api.CodeTurnConflict].
func (c *Client) Submit(ctx context.Context, sessionID, turnID string, request api.TurnRequest) (api.Turn, error) {
	return repeatable[api.Turn](ctx, c, http.MethodPut, turnPath(sessionID, turnID), request)
}

// Turn returns a turn as it is now.
func (c *Client) Turn(ctx context.Context, sessionID, turnID string) (api.Turn, error) {
	return repeatable[api.Turn](ctx, c, http.MethodGet, turnPath(sessionID, turnID), nil)
}

// WaitTurn returns a turn once it has ended or waits for a person. The turn goes on if ctx ends.
func (c *Client) WaitTurn(ctx context.Context, sessionID, turnID string) (api.Turn, error) {
	for {
		turn, err := repeatable[api.Turn](ctx, c, http.MethodGet, turnPath(sessionID, turnID)+waitQuery, nil)
		if err != nil || turn.State.Ended() || turn.State == api.TurnWaiting {
			return turn, err
		}
	}
}

// Turns returns a page of a session's turns, oldest first. The cursor of the first page is empty.
func (c *Client) Turns(ctx context.Context, sessionID, cursor string) (api.List[api.Turn], error) {
	path := sessionPath(sessionID) + "/turns?cursor=" + url.QueryEscape(cursor)
	return repeatable[api.List[api.Turn]](ctx, c, http.MethodGet, path, nil)
}

// CancelTurn ends a turn that is queued, running or waiting, and returns it. One that has ended stays as it is.
func (c *Client) CancelTurn(ctx context.Context, sessionID, turnID string) (api.Turn, error) {
	return repeatable[api.Turn](ctx, c, http.MethodPost, turnPath(sessionID, turnID)+"/cancel", nil)
}

// Cancel ends the turn that runs or waits in the session, if there is one, and waits for that. Queued turns stay.
func (c *Client) Cancel(ctx context.Context, sessionID string) error {
	_, err := call[struct{}](ctx, c, http.MethodPost, sessionPath(sessionID)+"/cancel", nil)
	return err
}

func turnPath(sessionID, turnID string) string {
	return sessionPath(sessionID) + "/turns/" + url.PathEscape(turnID)
}
