// Package gateway is how built-in plugins reach the Cloud gateway: which address, with which login.
package gateway

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/conntrace"
	"github.com/oharness/oharness-operator/internal/limit"
	"github.com/oharness/oharness-operator/plugins/internal/person"
)

const (
	// requestTimeout is above the time that the gateway gives an execution.
	requestTimeout = 2 * time.Minute
	maxReply       = 8 << 20
)

// ErrNoReply means that a request may have arrived, and that its reply did not.
var ErrNoReply = errors.New("the Cloud gateway gave no reply that could be read")

var errNoPeople = &wire.Error{
	Code: wire.CodeNotFound,
	Message: "the Cloud gateway does not keep people apart, so nothing was done there; " +
		"upgrade it, and for memory sync give it a --data-dir",
}

// Client makes requests with one plugin's login. Its errors hold neither the token nor the URL.
type Client struct {
	http  *http.Client
	login login
	// loginErr is why there is no login. It is the error of each request, and not of the plugin's start.
	loginErr error
}

// New resolves the address and the login, without using the network.
func New(r *plugin.Registrar, config Config) (*Client, error) {
	c := &Client{http: &http.Client{
		Timeout:   requestTimeout,
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: 30 * time.Second},
		// A login is never sent to another origin.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	c.login, c.loginErr = resolve(config, r.HomeDir())
	return c, r.OnDispose(func(context.Context) error {
		c.http.CloseIdleConnections()
		return nil
	})
}

// Origin returns the gateway's scheme, host and port.
func (c *Client) Origin() string { return c.login.origin }

// Post sends one request, once, for the caller of the context. A refusal is a [*wire.Error].
func Post[Reply, Request any](ctx context.Context, c *Client, path string, body Request) (Reply, error) {
	name := person.From(ctx)
	if name == "" {
		return post[Reply](ctx, c, path, http.Header{}, body)
	}
	header := http.Header{wire.PersonHeader: {url.PathEscape(name)}}
	reply, err := post[Reply](ctx, c, wire.PersonPath(path), header, body)
	if CodeOf(err) == wire.CodeNotFound {
		return reply, errNoPeople
	}
	return reply, err
}

func post[Reply, Request any](
	ctx context.Context, c *Client, path string, header http.Header, body Request,
) (reply Reply, err error) {
	if c.loginErr != nil {
		return reply, c.loginErr
	}
	token, err := c.login.token()
	if err != nil {
		return reply, err
	}
	encoded, err := json.Marshal(body)
	if err != nil {
		return reply, fmt.Errorf("encode the request: %w", err)
	}
	ctx, neverSent := conntrace.Watch(ctx)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.login.site+path, bytes.NewReader(encoded))
	if err != nil {
		return reply, errors.New("the Cloud address is not usable")
	}
	request.Header = header
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return reply, errors.New("the Cloud gateway's certificate is not trusted, so nothing was sent; add its CA")
	}
	if err != nil && neverSent() {
		return reply, errors.New("the Cloud gateway cannot be reached; nothing was sent")
	}
	if err != nil {
		return reply, ErrNoReply
	}
	defer response.Body.Close()
	data, err := limit.Read(response.Body, maxReply)
	if errors.Is(err, limit.ErrTooLarge) {
		return reply, fmt.Errorf("%w: it is %w", ErrNoReply, err)
	}
	data = bytes.ReplaceAll(data, []byte(token), []byte("[redacted]"))
	if err == nil && response.StatusCode == http.StatusOK {
		if err := json.Unmarshal(data, &reply); err == nil {
			return reply, nil
		}
	}
	var refusal wire.ErrorReply
	err = json.Unmarshal(data, &refusal)
	if err == nil && isRefusal(response.StatusCode, refusal.Error) {
		return reply, refusal.Error
	}
	return reply, fmt.Errorf("%w (HTTP %d)", ErrNoReply, response.StatusCode)
}

// isRefusal tells what the gateway says of a request from the failure of a proxy, which may have passed it on.
func isRefusal(status int, refusal *wire.Error) bool {
	if refusal == nil || refusal.Code == "" {
		return false
	}
	switch status {
	case http.StatusBadGateway:
		return refusal.Code == wire.CodeProviderError
	case http.StatusServiceUnavailable:
		return refusal.Code == wire.CodeUnavailable
	case http.StatusGatewayTimeout:
		return refusal.Code == wire.CodeOutcomeUnknown
	case http.StatusRequestTimeout:
		return false
	default:
		return status >= http.StatusBadRequest && status < http.StatusInternalServerError
	}
}

// CodeOf returns the code of a refusal, or "" for any other error.
func CodeOf(err error) wire.Code {
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		return refusal.Code
	}
	return ""
}

// Pinned returns a client that keeps the login as it is now, so that several requests are sure to be of one user.
func (c *Client) Pinned() *Client {
	pinned := *c
	token, _ := c.login.token() // Without one, each request fails as it would have.
	pinned.login.Token = plugin.Secret(token)
	pinned.login.TokenFile = ""
	return &pinned
}
