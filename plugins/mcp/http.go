package mcp

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxRedirects = 3
	// reopenDelay is the pause before a stream of notifications that has ended is opened again.
	reopenDelay = 5 * time.Second
)

// httpTransport carries the requests of one connection. It adds the configured headers and bounds each reply.
type httpTransport struct {
	endpoint *endpoint
	base     *http.Transport
	// life ends all requests. The SDK makes some with no deadline.
	life context.Context //nolint:containedctx // It is the connection's lifetime, not a call's.
	// wrongTransport is set by a status with which a server refuses the kind of HTTP transport that it does not have.
	wrongTransport atomic.Bool
}

func newHTTPTransport(life context.Context, e *endpoint) *httpTransport {
	return &httpTransport{endpoint: e, life: life, base: &http.Transport{
		Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, IdleConnTimeout: 30 * time.Second,
	}}
}

func (t *httpTransport) client() *http.Client {
	return &http.Client{Transport: t, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		if len(earlier) > maxRedirects || next.Method != earlier[0].Method || !t.isOwnOrigin(next.URL) {
			return http.ErrUseLastResponse
		}
		return nil
	}}
}

// isOwnOrigin reports whether the configured headers may be sent to an address.
func (t *httpTransport) isOwnOrigin(address *url.URL) bool {
	return address.Scheme == t.endpoint.address.Scheme && strings.EqualFold(address.Host, t.endpoint.address.Host)
}

func (t *httpTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if !t.isOwnOrigin(request.URL) {
		return nil, errors.New("the server named another host for its messages")
	}
	ctx, cancel := context.WithCancel(request.Context())
	detach := context.AfterFunc(t.life, cancel)
	release := func() {
		detach()
		cancel()
	}
	request = request.Clone(ctx)
	for name, value := range t.endpoint.headers {
		request.Header.Set(name, strings.TrimSpace(value))
	}
	response, err := t.base.RoundTrip(request)
	if err != nil {
		release()
		return nil, err
	}
	switch response.StatusCode {
	case http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed:
		t.wrongTransport.Store(true)
	}
	response.Body = releasingBody{response.Body, release}
	boundBody(response)
	return response, nil
}

type releasingBody struct {
	io.ReadCloser
	release func()
}

func (b releasingBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}

// watchTools follows the stream on which a server before protocol 2026-07-28 announces new tools. The SDK can do so
// too, but ends the session, with its calls, when a server or a proxy does not keep that optional stream open.
func (t *httpTransport) watchTools(session *sdk.ClientSession, changed func()) {
	for {
		hasStream := t.readNotifications(session, changed)
		if !hasStream {
			return
		}
		changed() // The server may be gone.
		select {
		case <-t.life.Done():
			return
		case <-time.After(reopenDelay):
		}
	}
}

// readNotifications reads the stream to its end, and reports whether the server has one.
func (t *httpTransport) readNotifications(session *sdk.ClientSession, changed func()) bool {
	request, err := http.NewRequestWithContext(t.life, http.MethodGet, t.endpoint.address.String(), nil)
	if err != nil {
		return false
	}
	request.Header.Set("Accept", "text/event-stream")
	request.Header.Set("Mcp-Protocol-Version", session.InitializeResult().ProtocolVersion)
	request.Header.Set("Mcp-Session-Id", session.ID())
	response, err := t.client().Do(request)
	if err != nil {
		return true
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return response.StatusCode >= http.StatusInternalServerError
	}
	changed() // The tools may have changed while no stream was open.
	lines := bufio.NewScanner(response.Body)
	lines.Buffer(nil, maxMessage)
	for lines.Scan() {
		if strings.Contains(lines.Text(), "list_changed") {
			changed()
		}
	}
	return true
}
