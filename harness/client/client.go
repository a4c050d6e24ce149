// Package client calls the HTTP API of a harness. A request that the harness refuses gives an [*api.Error]; any other
// error is one of the connection.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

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
}

// CreateSession starts a conversation.
func (c *Client) CreateSession(ctx context.Context, settings api.SessionSettings) (api.Session, error) {
	return call[api.Session](ctx, c, http.MethodPost, "/v1/sessions", settings)
}

// Session returns one session.
func (c *Client) Session(ctx context.Context, id string) (api.Session, error) {
	return call[api.Session](ctx, c, http.MethodGet, sessionPath(id), nil)
}

// Sessions returns a page of sessions, newest first. The cursor of the first page is empty.
func (c *Client) Sessions(ctx context.Context, cursor string) (api.List[api.Session], error) {
	return call[api.List[api.Session]](ctx, c, http.MethodGet, "/v1/sessions?cursor="+url.QueryEscape(cursor), nil)
}

// UpdateSession changes a session's settings.
func (c *Client) UpdateSession(ctx context.Context, id string, settings api.SessionSettings) (api.Session, error) {
	return call[api.Session](ctx, c, http.MethodPatch, sessionPath(id), settings)
}

// DeleteSession removes a session that has no running turn.
func (c *Client) DeleteSession(ctx context.Context, id string) error {
	_, err := call[struct{}](ctx, c, http.MethodDelete, sessionPath(id), nil)
	return err
}

// Run runs a turn and returns its outcome. The turn goes on if ctx ends; see [Client.Cancel].
func (c *Client) Run(ctx context.Context, sessionID string, request api.TurnRequest) (api.Turn, error) {
	return call[api.Turn](ctx, c, http.MethodPost, sessionPath(sessionID)+"/turns", request)
}

// Cancel ends the session's running turn, if it has one, and waits for that.
func (c *Client) Cancel(ctx context.Context, sessionID string) error {
	_, err := call[struct{}](ctx, c, http.MethodPost, sessionPath(sessionID)+"/cancel", nil)
	return err
}

// History returns a page of a session's stored events. The cursor of the first page is empty.
func (c *Client) History(ctx context.Context, sessionID, cursor string) (api.List[api.Event], error) {
	return call[api.List[api.Event]](ctx, c, http.MethodGet, eventsPath(sessionID, cursor), nil)
}

// Interactions lists the open questions of all sessions, oldest first.
func (c *Client) Interactions(ctx context.Context) ([]api.Interaction, error) {
	return items[api.Interaction](ctx, c, "/v1/interactions")
}

// Answer answers an open question.
func (c *Client) Answer(ctx context.Context, id string, action api.Action) (api.Interaction, error) {
	return call[api.Interaction](ctx, c, http.MethodPost, "/v1/interactions/"+url.PathEscape(id),
		api.Answer{Action: action})
}

// Context describes what the agent has to work with.
func (c *Client) Context(ctx context.Context) (api.Context, error) {
	return call[api.Context](ctx, c, http.MethodGet, "/v1/context", nil)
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
	return call[api.Page](ctx, c, http.MethodGet, "/v1/pages/"+url.PathEscape(id), nil)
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

func items[T any](ctx context.Context, c *Client, path string) ([]T, error) {
	list, err := call[api.List[T]](ctx, c, http.MethodGet, path, nil)
	return list.Items, err
}

func call[T any](ctx context.Context, c *Client, method, path string, body any) (reply T, err error) {
	response, err := c.send(ctx, method, path, body, "application/json")
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusNoContent {
		err = json.Unmarshal(data, &reply)
	}
	return reply, err
}

func (c *Client) send(ctx context.Context, method, path string, body any, accept string) (*http.Response, error) {
	var encoded bytes.Buffer
	if body != nil {
		encoder := json.NewEncoder(&encoded)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(c.URL, "/")+path, &encoded)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", accept)
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	if c.User != "" {
		request.Header.Set(api.UserHeader, c.User)
	}
	response, err := cmp.Or(c.HTTP, http.DefaultClient).Do(request)
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return response, err
	}
	defer response.Body.Close()
	var refusal api.ErrorReply
	if json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&refusal) != nil || refusal.Error == nil {
		return nil, fmt.Errorf("%s %s: HTTP %d, and not from a harness", method, path, response.StatusCode)
	}
	return nil, refusal.Error
}
