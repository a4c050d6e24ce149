package kubectlharness

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/client"
)

var errNoDurableTurns = errors.New("this harness is too old for durable turns; upgrade its image")

// conversation is a session, and the last event that has been seen of it.
type conversation struct {
	*app
	client          *client.Client
	session, cursor string
	// settings are those of the session, which is made when its first turn is sent.
	settings api.SessionSettings
}

func newID(prefix string) string { return prefix + "_" + strings.ToLower(rand.Text()) }

// ensureSession creates the session, if there is none yet.
func (c *conversation) ensureSession(ctx context.Context) error {
	err := c.ensureDurableSession(ctx)
	if !errors.Is(err, errNoDurableTurns) {
		return err
	}
	return c.withRetry(ctx, func() error {
		session, err := c.client.CreateSession(ctx, c.settings)
		c.session = session.ID
		return err
	})
}

// ensureDurableSession chooses the id, so that a repeated request leaves no second session.
func (c *conversation) ensureDurableSession(ctx context.Context) error {
	if c.session != "" {
		return nil
	}
	id := newID("ses")
	err := c.withRetry(ctx, func() error {
		session, err := c.client.EnsureSession(ctx, id, c.settings)
		c.session = session.ID
		return err
	})
	if codeOf(err) == api.CodeMethodNotAllowed {
		return errNoDurableTurns
	}
	return err
}

// resume joins a session, gives it the settings, and returns its events so far.
func (c *conversation) resume(ctx context.Context, id string) ([]api.Event, error) {
	err := c.withRetry(ctx, func() error {
		_, err := c.client.UpdateSession(ctx, id, c.settings)
		return err
	})
	if err != nil {
		return nil, err
	}
	return c.join(ctx, id)
}

// join is resume for one who only watches.
func (c *conversation) join(ctx context.Context, id string) ([]api.Event, error) {
	c.session = id
	events, err := c.history(ctx, c.client, id, "")
	if len(events) > 0 {
		c.cursor = events[len(events)-1].ID
	}
	return events, err
}

// history returns a session's stored events after a cursor.
func (a *app) history(ctx context.Context, c *client.Client, sessionID, after string) ([]api.Event, error) {
	return allPages(ctx, a, after, func(cursor string) (api.List[api.Event], error) {
		return c.History(ctx, sessionID, cursor)
	})
}

// allPages reads a list from a cursor to its end.
func allPages[T any](ctx context.Context, a *app, cursor string, read func(string) (api.List[T], error)) ([]T, error) {
	items := []T{}
	for {
		var page api.List[T]
		err := a.withRetry(ctx, func() (err error) {
			page, err = read(cursor)
			return err
		})
		if err != nil {
			return nil, err
		}
		items = append(items, page.Items...)
		if page.Next == "" {
			return items, nil
		}
		cursor = page.Next
	}
}

func (c *conversation) resumeLatest(ctx context.Context) ([]api.Event, error) {
	sessions, err := c.client.Sessions(ctx, "")
	if err != nil || len(sessions.Items) == 0 {
		return nil, err
	}
	return c.resume(ctx, sessions.Items[0].ID)
}
