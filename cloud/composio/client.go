// Package composio is the part of Composio's REST API, version 3.1, that connectors need. It decodes no field that can
// hold a credential, and no error of it quotes the key, a URL or a reply.
package composio

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/oharness/oharness-operator/internal/conntrace"
	"github.com/oharness/oharness-operator/internal/limit"
)

// The environment variables that Composio's own SDKs read.
const (
	KeyEnv     = "COMPOSIO_API_KEY"
	BaseURLEnv = "COMPOSIO_BASE_URL"
)

const (
	readTimeout = 20 * time.Second
	// ExecuteTimeout is how long an execution may take before its outcome counts as unknown.
	ExecuteTimeout = time.Minute
	maxReply       = 4 << 20
	pageSize       = "50"
	maxPages       = 200
)

// Errors of a request that got no usable reply.
var (
	// ErrUnreachable means that nothing was sent.
	ErrUnreachable = errors.New("the connector service cannot be reached")
	// ErrNoReply means that the request may have been carried out.
	ErrNoReply = errors.New("the connector service gave no reply that could be read")
)

// Error is a reply that is not a success.
type Error struct {
	Status int
	// Slug tells apart the causes that share a status.
	Slug string
}

func (e *Error) Error() string {
	return fmt.Sprintf("the connector service answered with HTTP %d", e.Status)
}

// AccountGone reports whether an execution was refused because its account is missing or has expired.
func (e *Error) AccountGone() bool {
	return e.Slug == "ActionExecute_ConnectedAccountNotFound" || e.Slug == "ActionExecute_ConnectedAccountExpired"
}

// Client belongs to one Composio project. It sends each request once.
type Client struct {
	key, base string
	http      *http.Client
}

// New returns a client. An empty baseURL is Composio's own.
func New(key, baseURL string) *Client {
	return &Client{
		key:  strings.TrimSpace(key),
		base: strings.TrimRight(cmp.Or(strings.TrimSpace(baseURL), "https://backend.composio.dev"), "/") + "/api/v3.1",
		http: &http.Client{
			Transport: &http.Transport{
				Proxy:               http.ProxyFromEnvironment,
				ForceAttemptHTTP2:   true,
				MaxIdleConnsPerHost: 32,
				IdleConnTimeout:     30 * time.Second,
			},
			// A redirect would carry the key to another host.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
}

// Close releases the client's connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

func send[T any](
	ctx context.Context,
	c *Client,
	timeout time.Duration,
	method, path string,
	body []byte,
) (reply T, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	ctx, neverSent := conntrace.Watch(ctx)
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, bytes.NewReader(body))
	if err != nil {
		return reply, ErrUnreachable
	}
	request.Header.Set("X-Api-Key", c.key)
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if err != nil && neverSent() {
		return reply, ErrUnreachable
	}
	if err != nil {
		return reply, ErrNoReply
	}
	defer response.Body.Close()
	data, err := limit.Read(response.Body, maxReply)
	data = bytes.ReplaceAll(data, []byte(c.key), []byte("[redacted]"))
	if response.StatusCode >= http.StatusMultipleChoices {
		var refusal struct {
			Error struct{ Slug string }
		}
		_ = json.Unmarshal(data, &refusal) // Errors have several shapes, and some no slug.
		return reply, &Error{Status: response.StatusCode, Slug: refusal.Error.Slug}
	}
	if errors.Is(err, limit.ErrTooLarge) {
		return reply, fmt.Errorf("%w: it is %w", ErrNoReply, err)
	}
	if err != nil {
		return reply, ErrNoReply
	}
	if err := json.Unmarshal(data, &reply); err != nil {
		return reply, ErrNoReply
	}
	return reply, nil
}

// list follows every page. A cursor counts pages, so an item can come twice when the list changes meanwhile.
func list[T interface{ key() string }](ctx context.Context, c *Client, path string, query url.Values) ([]T, error) {
	var all []T
	seen := map[string]bool{}
	query.Set("limit", pageSize)
	for range maxPages {
		page, err := send[struct {
			Items []T    `json:"items"`
			Next  string `json:"next_cursor"`
		}](ctx, c, readTimeout, http.MethodGet, path+"?"+query.Encode(), nil)
		if err != nil {
			return nil, err
		}
		if page.Items == nil {
			return nil, ErrNoReply
		}
		for _, item := range page.Items {
			if !seen[item.key()] {
				seen[item.key()] = true
				all = append(all, item)
			}
		}
		if page.Next == "" {
			return all, nil
		}
		query.Set("cursor", page.Next)
	}
	return nil, fmt.Errorf("a list of the connector service has more than %d pages", maxPages)
}

type toolkit struct {
	Slug string `json:"slug"`
}
