package kubectlharness

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/client"
)

// conversation is a session, and the last event that has been seen of it.
type conversation struct {
	*app
	client          *client.Client
	session, cursor string
	// settings are those of the session, which is made when its first turn is sent.
	settings api.SessionSettings
}

// resume joins a session, gives it the settings, and returns its events so far.
func (c *conversation) resume(ctx context.Context, id string) (events []api.Event, err error) {
	c.session = id
	err = c.patiently(ctx, func() error {
		if _, err := c.client.UpdateSession(ctx, id, c.settings); err != nil {
			return err
		}
		for {
			page, err := c.client.History(ctx, id, c.cursor)
			if events = append(events, page.Items...); len(events) > 0 {
				c.cursor = events[len(events)-1].ID
			}
			if err != nil || page.Next == "" {
				return err
			}
		}
	})
	return events, err
}

// turn sends a prompt once and passes on its events, through broken connections and rollouts. With no text, it follows
// the turn that is running. Ctrl-C cancels the turn.
func (c *conversation) turn(ctx context.Context, request api.TurnRequest, on func(api.Event)) (outcome api.Turn, err error) {
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	if c.session == "" {
		err := c.patiently(ctx, func() error {
			session, err := c.client.CreateSession(ctx, c.settings)
			c.session = session.ID
			return err
		})
		if err != nil {
			return outcome, err
		}
	}
	defer c.cancelOnInterrupt(ctx, giveUp)()

	accepted, unsure := request.Text == "", false
	for outcome.State == "" && err == nil {
		err = c.patiently(ctx, func() error {
			if unsure { // The request broke off before its answer, so the session has to tell whether it arrived.
				page, err := c.client.History(ctx, c.session, c.cursor)
				if err != nil {
					return err
				}
				accepted = accepted || slices.ContainsFunc(page.Items, func(e api.Event) bool { return e.Type == api.EventTurnStarted && e.Text == request.Text })
			}
			events, progress := c.client.Stream(ctx, c.session, request), false
			if accepted {
				events = c.client.Events(ctx, c.session, c.cursor)
			}
			for event, err := range events {
				if err != nil && progress {
					return nil // The wait for the next connection starts afresh.
				} else if err != nil {
					unsure = !accepted && codeOf(err) == ""
					return err
				}
				accepted, unsure, progress, c.cursor = true, false, true, event.ID
				if on(event); event.Type == api.EventTurnEnded {
					outcome = *event.Turn
					break
				}
			}
			return nil
		})
	}
	return outcome, err
}

// cancelOnInterrupt returns the function that ends it. A second Ctrl-C, or a harness that cannot be told, stops the wait.
func (c *conversation) cancelOnInterrupt(ctx context.Context, giveUp func()) func() {
	interrupted, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	over, session := make(chan struct{}), c.session
	var watcher sync.WaitGroup
	watcher.Go(func() {
		select {
		case <-over:
			return
		case <-interrupted.Done():
		}
		again, stop := signal.NotifyContext(ctx, os.Interrupt)
		defer stop()
		if c.client.Cancel(again, session) == nil {
			select {
			case <-over:
			case <-again.Done():
			case <-time.After(3 * time.Second): // There was no turn to cancel yet.
			}
		}
		giveUp()
	})
	return func() {
		close(over)
		watcher.Wait()
		stop()
	}
}
