// Package client calls the HTTP API of a harness. A request that the harness refuses gives an [*api.Error]; any other
// error is one of the connection.
package client

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
)

// Client talks to one harness. Its methods may be called concurrently.
type Client struct {
	// URL is the harness's address, such as "http://127.0.0.1:8080".
	URL string
	// Token is empty for a harness that has none.
	Token string
	// User names the person in the audit trail. It is optional, and not verified.
	User string
	// HTTP defaults to [http.DefaultClient]. It should have no timeout, since a turn may take long.
	HTTP *http.Client
	// RetryFor is how long a request is repeated while the harness cannot be reached or is restarting. That holds for
	// those that are safe to repeat: reads, answers, and the calls for durable turns. Zero repeats none.
	RetryFor time.Duration
}

// CreateSession starts a conversation.
func (c *Client) CreateSession(ctx context.Context, settings api.SessionSettings) (api.Session, error) {
	return call[api.Session](ctx, c, http.MethodPost, "/v1/sessions", settings)
}

// EnsureSession starts a conversation under an id of 1 to 128 of the characters A-Z a-z 0-9 . _ -. If a session has the
// id already, it is returned as it is.
func (c *Client) EnsureSession(ctx context.Context, id string, settings api.SessionSettings) (api.Session, error) {
	return repeatable[api.Session](ctx, c, http.MethodPut, sessionPath(id), settings)
}

// Session returns one session.
func (c *Client) Session(ctx context.Context, id string) (api.Session, error) {
	return repeatable[api.Session](ctx, c, http.MethodGet, sessionPath(id), nil)
}

// Sessions returns a page of sessions, newest first. The cursor of the first page is empty.
func (c *Client) Sessions(ctx context.Context, cursor string) (api.List[api.Session], error) {
	path := "/v1/sessions?cursor=" + url.QueryEscape(cursor)
	return repeatable[api.List[api.Session]](ctx, c, http.MethodGet, path, nil)
}

// SearchSessions returns a page of the sessions that have all the words of a text, the most recently used first.
func (c *Client) SearchSessions(ctx context.Context, text, cursor string) (api.List[api.Session], error) {
	query := url.Values{"order": {"recent"}, "q": {text}, "cursor": {cursor}}
	return repeatable[api.List[api.Session]](ctx, c, http.MethodGet, "/v1/sessions?"+query.Encode(), nil)
}

// UpdateSession changes a session's settings.
func (c *Client) UpdateSession(ctx context.Context, id string, settings api.SessionSettings) (api.Session, error) {
	return call[api.Session](ctx, c, http.MethodPatch, sessionPath(id), settings)
}

// DeleteSession removes a session whose turns have all ended.
func (c *Client) DeleteSession(ctx context.Context, id string) error {
	_, err := call[struct{}](ctx, c, http.MethodDelete, sessionPath(id), nil)
	return err
}

// History returns a page of a session's stored events. The cursor of the first page is empty.
func (c *Client) History(ctx context.Context, sessionID, cursor string) (api.List[api.Event], error) {
	return repeatable[api.List[api.Event]](ctx, c, http.MethodGet, eventsPath(sessionID, cursor), nil)
}

// Interactions lists the open questions of all sessions, oldest first.
func (c *Client) Interactions(ctx context.Context) ([]api.Interaction, error) {
	return c.interactions(ctx, url.Values{})
}

// SessionInteractions lists the open questions of one session, oldest first. They say what its turn waits for.
func (c *Client) SessionInteractions(ctx context.Context, sessionID string) ([]api.Interaction, error) {
	return c.interactions(ctx, url.Values{"session": {sessionID}})
}

func (c *Client) interactions(ctx context.Context, query url.Values) ([]api.Interaction, error) {
	all := []api.Interaction{}
	for {
		path := strings.TrimSuffix("/v1/interactions?"+query.Encode(), "?")
		page, err := repeatable[api.List[api.Interaction]](ctx, c, http.MethodGet, path, nil)
		if err != nil {
			return nil, err
		}
		all = append(all, page.Items...)
		if page.Next == "" {
			return all, nil
		}
		query.Set("cursor", page.Next)
	}
}

// Answer answers an open question. If a repeat finds that the first request did arrive, the error has
// [api.CodeNotPending], as when someone else has answered.
func (c *Client) Answer(ctx context.Context, id string, action api.Action) (api.Interaction, error) {
	return c.answer(ctx, id, api.Answer{Action: action})
}

// Deny refuses a request for approval, with a reason that the model reads.
func (c *Client) Deny(ctx context.Context, id, reason string) (api.Interaction, error) {
	return c.answer(ctx, id, api.Answer{Action: api.ActionDeny, Reason: reason})
}

func (c *Client) answer(ctx context.Context, id string, answer api.Answer) (api.Interaction, error) {
	return repeatable[api.Interaction](ctx, c, http.MethodPost, "/v1/interactions/"+url.PathEscape(id), answer)
}

// Context describes what the agent has to work with.
func (c *Client) Context(ctx context.Context) (api.Context, error) {
	return repeatable[api.Context](ctx, c, http.MethodGet, "/v1/context", nil)
}

// Models lists what a session may choose.
func (c *Client) Models(ctx context.Context) ([]api.Model, error) {
	return items[api.Model](ctx, c, "/v1/models")
}

// Pages lists the plugins' pages, without their views.
func (c *Client) Pages(ctx context.Context) ([]api.Page, error) {
	return items[api.Page](ctx, c, "/v1/pages")
}

// Page returns a page with its view.
func (c *Client) Page(ctx context.Context, id string) (api.Page, error) {
	return repeatable[api.Page](ctx, c, http.MethodGet, "/v1/pages/"+url.PathEscape(id), nil)
}

// ActOnPage submits a form, and returns the page as it is afterwards.
func (c *Client) ActOnPage(ctx context.Context, id string, action api.PageAction) (api.Page, error) {
	return call[api.Page](ctx, c, http.MethodPost, "/v1/pages/"+url.PathEscape(id), action)
}

// Ticket returns a code with which one browser can sign in to the web chat, as this client's user.
func (c *Client) Ticket(ctx context.Context) (api.Ticket, error) {
	return call[api.Ticket](ctx, c, http.MethodPost, "/v1/tickets", nil)
}

func sessionPath(id string) string { return "/v1/sessions/" + url.PathEscape(id) }

func eventsPath(sessionID, cursor string) string {
	return sessionPath(sessionID) + "/events?cursor=" + url.QueryEscape(cursor)
}
