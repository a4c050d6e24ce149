package connectorcloud

import (
	"context"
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
	minPollInterval = time.Second
	maxPollInterval = 5 * time.Second
	// linkMargin is how long a link must still last to be given out again.
	linkMargin = time.Minute
)

var errLoginChanged = errors.New("the Cloud login changed while the connection was pending; ask again")

// connect returns once the app is connected, and reports whether the person had to be asked.
func (c *connector) connect(ctx context.Context, call plugin.Call, app string) (asked bool, _ error) {
	status, err := gateway.Post[wire.Status](ctx, c.cloud, wire.PathStatus, wire.AppRequest{App: app})
	if err != nil || status.Connected {
		return false, err
	}
	f, leave := c.flows.join(c, flowKey{user: status.User, app: app})
	defer leave()
	if err := call.Connect(ctx, plugin.Connection{Service: app, Link: f.link, Wait: f.wait}); err != nil {
		return true, fmt.Errorf("%s is not connected: %w", app, err)
	}
	return true, nil
}

// flowKey is what a pending connection belongs to. The user is the gateway's, and so another for each caller. The
// gateway's origin is part of it too, by being fixed at setup.
type flowKey struct {
	user, app string
}

// flows holds the pending connections. Calls that wait for the same one share its link and its polling.
type flows struct {
	mu      sync.Mutex
	pending map[flowKey]*flow
}

type flow struct {
	*connector
	flowKey
	waiters int

	// linked holds a token from a Connect until the poll has seen it.
	linked chan struct{}
	// connected is closed by the poll that sees the account.
	connected chan struct{}
	// polling holds a token while a waiter polls for all.
	polling chan struct{}

	linking sync.Mutex
	issued  *wire.Link
}

func (fs *flows) join(c *connector, key flowKey) (_ *flow, leave func()) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if fs.pending == nil {
		fs.pending = map[flowKey]*flow{}
	}
	f := fs.pending[key]
	if f == nil {
		f = &flow{
			connector: c,
			flowKey:   key,
			linked:    make(chan struct{}, 1),
			connected: make(chan struct{}),
			polling:   make(chan struct{}, 1),
		}
		fs.pending[key] = f
	}
	f.waiters++
	return f, func() {
		fs.mu.Lock()
		defer fs.mu.Unlock()
		f.waiters--
		if f.waiters == 0 {
			delete(fs.pending, key)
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

// link answers the person's Connect, and speeds up the polling.
func (f *flow) link(ctx context.Context) (string, error) {
	f.linking.Lock()
	defer f.linking.Unlock()
	cloud := f.cloud.Pinned()
	link, err := f.currentLink(ctx, cloud)
	if err != nil && gateway.CodeOf(err) != wire.CodeAlreadyConnected {
		// Only the text is kept: the tool adds the next step to any error that still has its code.
		return "", errors.New(f.withNextStep(err).Error())
	}
	select {
	case f.linked <- struct{}{}:
	default:
	}
	f.issued = &link
	return link.URL, nil
}

// currentLink asks for a new link only when the last has failed or is about to expire: each one makes an account at the
// provider, and ends the link before it. An app that is connected already has the zero link.
func (f *flow) currentLink(ctx context.Context, cloud *gateway.Client) (wire.Link, error) {
	connected, err := f.status(ctx, cloud)
	if err != nil || connected {
		return wire.Link{}, err
	}
	if f.issued != nil && time.Until(f.issued.ExpiresAt) > linkMargin && !f.linkHasFailed(ctx, cloud) {
		return *f.issued, nil
	}
	return gateway.Post[wire.Link](ctx, cloud, wire.PathLink, wire.AppRequest{App: f.app})
}

// linkHasFailed is false if that cannot be found out, as from an older gateway.
func (f *flow) linkHasFailed(ctx context.Context, cloud *gateway.Client) bool {
	request := wire.StatusRequest{App: f.app, CheckLink: true}
	status, err := gateway.Post[wire.Status](ctx, cloud, wire.PathStatus, request)
	return err == nil && status.NeedsLink
}

func (f *flow) wait(ctx context.Context) error {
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

// poll begins before any Connect, because the person may consent at a link from an earlier question. It goes on after a
// transient error, such as a rate limit or a restart of the gateway.
func (f *flow) poll(ctx context.Context) error {
	for delay := maxPollInterval; ; {
		select {
		case <-f.linked:
			delay = minPollInterval
			continue
		case <-time.After(delay):
			delay = min(delay*3/2, maxPollInterval)
		case <-f.connected:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
		connected, err := f.status(ctx, f.cloud)
		if connected {
			close(f.connected)
			return nil
		}
		if isPermanent(err) {
			return err
		}
	}
}

func isPermanent(err error) bool {
	switch gateway.CodeOf(err) {
	case wire.CodeUnauthorized, wire.CodeMultipleAccounts, wire.CodeUnknownApp:
		return true
	default:
		return errors.Is(err, errLoginChanged)
	}
}
