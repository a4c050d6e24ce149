package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/oharness/oharness-operator/internal/document"
)

const (
	dialTimeout    = 5 * time.Second
	maxRefusal     = 4 << 10
	maxReplyHeader = 16 << 10
)

var errUnaskedUpgrade = errors.New("the sandbox answered in another protocol")

// Client talks to one [Server]. It opens no connection before its first request.
type Client struct {
	url, tokenFile string
	transport      *http.Transport
	// boot names the run of the server that answered last.
	boot atomic.Value
	// patience replaces the times for which a command waits for the server, if it is set.
	patience time.Duration
}

// NewClient returns a client of the server at an address, which is a URL or "unix:PATH".
func NewClient(address, tokenFile string) *Client {
	c := &Client{url: strings.TrimRight(address, "/"), tokenFile: tokenFile}
	socket, isSocket := strings.CutPrefix(address, "unix:")
	if isSocket {
		c.url = "http://localhost"
	}
	dial := func(ctx context.Context, network, host string) (conn net.Conn, err error) {
		dialer := &net.Dialer{Timeout: dialTimeout}
		if isSocket {
			conn, err = dialSocket(ctx, dialer, socket)
		} else {
			conn, err = dialer.DialContext(ctx, network, host)
		}
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
		}
		return conn, nil
	}
	// No proxy is used and no redirect followed: the token goes to this server alone.
	c.transport = &http.Transport{
		DialContext:            dial,
		MaxIdleConnsPerHost:    16,
		IdleConnTimeout:        time.Minute,
		MaxResponseHeaderBytes: maxReplyHeader,
	}
	return c
}

// Close ends the connections that are idle.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// do sends a request. A reply that is no success becomes a [Refusal].
func (c *Client) do(
	ctx context.Context,
	method, path string,
	header http.Header,
	body io.Reader,
) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, body)
	if err != nil {
		return nil, err
	}
	if header != nil {
		request.Header = header.Clone()
	}
	if c.tokenFile != "" {
		token, err := document.ReadToken(c.tokenFile)
		if err != nil {
			return nil, errors.Join(ErrUnreachable, err)
		}
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	// No context ends a read from an upgraded connection, so only a caller that asked for one gets it.
	if response.StatusCode == http.StatusSwitchingProtocols && header.Get("Upgrade") == "" {
		return nil, errors.Join(errUnaskedUpgrade, response.Body.Close())
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response, nil
	}
	defer response.Body.Close()
	refusal := &Refusal{Status: response.StatusCode}
	if json.NewDecoder(io.LimitReader(response.Body, maxRefusal)).Decode(refusal) != nil {
		refusal.Message = "the sandbox answered " + http.StatusText(response.StatusCode)
	}
	return nil, refusal
}
