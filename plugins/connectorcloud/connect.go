package connectorcloud

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins/internal/gateway"
)

const (
	// Polling slows down because every status draws on the rate limit that all users of a gateway share.
	firstPoll = time.Second
	lastPoll  = 5 * time.Second
	// linkMargin is how long a link must still last to be given out again.
	linkMargin = time.Minute
)

var errLoginChanged = errors.New("the Cloud login changed while the connection was pending; ask again")

type connectFunc = func(context.Context, plugin.Connection) error

// connecting is [plugin.Func] for a function that may ask the person to connect an app.
func connecting[In any](name, description string, run func(context.Context, connectFunc, In) (string, error)) plugin.Tool {
	tool := plugin.Func[In](name, description, nil)
	tool.Execute = func(ctx context.Context, call plugin.Call) (result plugin.Result, err error) {
		var in In
		if err = json.Unmarshal(call.Input, &in); err == nil {
			result.Text, err = run(ctx, call.Connect, in)
		}
		return result, err
	}
	return tool
}

// connect returns once the app is connected, and reports whether the person had to be asked.
func (c *connector) connect(ctx context.Context, ask connectFunc, app string) (asked bool, _ error) {
	status, err := gateway.Post[wire.Status](ctx, c.cloud, wire.PathStatus, wire.AppRequest{App: app})
	if err != nil || status.Connected {
		return false, err
	}
	f, leave := c.flows.join(c, pin{user: status.User, app: app})
	defer leave()
	if err := ask(ctx, plugin.Connection{Service: app, Link: f.link, Wait: f.wait}); err != nil {
		return true, fmt.Errorf("%s is not connected: %w", app, err)
	}
	return true, nil
}

// pin is what a pending connection belongs to. The gateway's origin is part of it too, by being fixed at setup.
type pin struct {
	user, app string
}

// flows holds the pending connections. Calls that wait for the same one share its link and its polling.
type flows struct {
	mu      sync.Mutex
	pending map[pin]*flow
}

type flow struct {
	*connector
	pin
	waiters int

	// linked is closed by the first Connect, and connected by the poll that sees the account.
	linked, connected chan struct{}
	// polling holds a token while a waiter polls for all.
	polling chan struct{}

	linking sync.Mutex
	issued  *wire.Link
}

func (fs *flows) join(c *connector, to pin) (_ *flow, leave func()) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if fs.pending == nil {
		fs.pending = map[pin]*flow{}
	}
	f := fs.pending[to]
	if f == nil {
		f = &flow{connector: c, pin: to, linked: make(chan struct{}), connected: make(chan struct{}), polling: make(chan struct{}, 1)}
		fs.pending[to] = f
	}
	f.waiters++
	return f, func() {
		fs.mu.Lock()
		defer fs.mu.Unlock()
		if f.waiters--; f.waiters == 0 {
			delete(fs.pending, to)
		}
	}
}

func (f *flow) status(ctx context.Context, cloud *gateway.Client) (connected bool, _ error) {
	status, err := gateway.Post[wire.Status](ctx, cloud, wire.PathStatus, wire.AppRequest{App: f.app})
	if err == nil && status.User != f.user {
		return false, errLoginChanged
	}
	return status.Connected, err
}

// link asks for a new link only when the last is about to expire: each one makes an account at the provider.
func (f *flow) link(ctx context.Context) (string, error) {
	f.linking.Lock()
	defer f.linking.Unlock()
	cloud := f.cloud.Pinned()
	connected, err := f.status(ctx, cloud)
	link := wire.Link{}
	switch {
	case err != nil || connected:
	case f.issued != nil && time.Until(f.issued.ExpiresAt) > linkMargin:
		link = *f.issued
	default:
		link, err = gateway.Post[wire.Link](ctx, cloud, wire.PathLink, wire.AppRequest{App: f.app})
	}
	if err != nil && gateway.CodeOf(err) != wire.CodeAlreadyConnected {
		return "", fmt.Errorf("%v", f.explain(err)) //nolint:errorlint // Wrapped, it would be explained twice.
	}
	if f.issued == nil {
		close(f.linked)
	}
	f.issued = &link
	return link.URL, nil
}

func (f *flow) wait(ctx context.Context) error {
	select {
	case <-f.linked:
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case f.polling <- struct{}{}:
		defer func() { <-f.polling }()
		return f.poll(ctx)
	case <-f.connected:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// poll goes on through what may pass, such as a rate limit or a restart of the gateway.
func (f *flow) poll(ctx context.Context) error {
	for delay := firstPoll; ; delay = min(delay*3/2, lastPoll) {
		select {
		case <-time.After(delay):
		case <-f.connected:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
		connected, err := f.status(ctx, f.cloud)
		switch code := gateway.CodeOf(err); {
		case connected:
			close(f.connected)
			return nil
		case errors.Is(err, errLoginChanged), code == wire.CodeUnauthorized, code == wire.CodeMultipleAccounts, code == wire.CodeUnknownApp:
			return err
		}
	}
}
