package connectorcomposio

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/oharness/oharness-operator/cloud/composio"
	"github.com/oharness/oharness-operator/harness/plugin"
)

const (
	pollInterval = 2 * time.Second
	// linkMargin is how long a link must still last to be given out again.
	linkMargin = time.Minute
)

// pendingConnection is one call's wait for a person to connect an app.
type pendingConnection struct {
	client *client
	user   string
	app    composio.App

	linking sync.Mutex
	address string
	expires time.Time
}

// askToConnect never executes: the call that follows a connection is the model's, and passes the gate anew.
func (c *client) askToConnect(
	ctx context.Context, call plugin.Call, user string, app composio.App,
) (plugin.Result, error) {
	pending := &pendingConnection{client: c, user: user, app: app}
	err := call.Connect(ctx, plugin.Connection{Service: app.Slug, Link: pending.link, Wait: pending.wait})
	if err != nil {
		return plugin.Result{}, fmt.Errorf("%s is not connected: %w", app.Slug, err)
	}
	text := fmt.Sprintf("Nothing was executed, because %s was not connected. It is now; call the tool again.", app.Slug)
	return plugin.Result{Text: text}, nil
}

// link asks for a new link only when it must: each one makes an account, and of two active ones neither is used.
func (p *pendingConnection) link(ctx context.Context) (string, error) {
	p.linking.Lock()
	defer p.linking.Unlock()
	_, err := p.client.account(ctx, p.user, p.app)
	switch {
	case err == nil:
		p.address = ""
	case !errors.Is(err, composio.ErrNotConnected):
		return "", err
	case time.Until(p.expires) < linkMargin || p.linkHasFailed(ctx):
		p.address, p.expires, err = p.client.service.Link(ctx, p.user, p.app)
		if err != nil && !errors.Is(err, composio.ErrAlreadyConnected) {
			return "", err
		}
	}
	return p.address, nil
}

// linkHasFailed is false if that cannot be found out.
func (p *pendingConnection) linkHasFailed(ctx context.Context) bool {
	needsLink, err := p.client.service.NeedsLink(ctx, p.user, p.app)
	return err == nil && needsLink
}

// wait polls before any Connect, because the person may consent at a link from an earlier question. It goes on after a
// transient error, such as a rate limit.
func (p *pendingConnection) wait(ctx context.Context) error {
	for {
		_, err := p.client.account(ctx, p.user, p.app)
		if err == nil || errors.Is(err, composio.ErrMultipleAccounts) {
			return err
		}
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
