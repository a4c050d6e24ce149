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
	err = c.withRetry(ctx, func() error {
		if _, err := c.client.UpdateSession(ctx, id, c.settings); err != nil {
			return err
		}
		for {
			page, err := c.client.History(ctx, id, c.cursor)
			events = append(events, page.Items...)
			if len(events) > 0 {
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
func (c *conversation) turn(
	ctx context.Context,
	request api.TurnRequest,
	onEvent func(api.Event),
) (outcome api.Turn, err error) {
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	if c.session == "" {
		err := c.withRetry(ctx, func() error {
			session, err := c.client.CreateSession(ctx, c.settings)
			c.session = session.ID
			return err
		})
		if err != nil {
			return outcome, err
		}
	}
	defer c.cancelOnInterrupt(ctx, giveUp)()

	accepted := request.Text == ""
	unsure := false
	for outcome.State == "" && err == nil {
		err = c.withRetry(ctx, func() error {
			if unsure { // The request broke off before its answer, so the session has to tell whether it arrived.
				page, err := c.client.History(ctx, c.session, c.cursor)
				if err != nil {
					return err
				}
				accepted = accepted || slices.ContainsFunc(page.Items, func(e api.Event) bool {
					return e.Type == api.EventTurnStarted && e.Text == request.Text
				})
			}
			progress := false
			events := c.client.Stream(ctx, c.session, request)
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
				accepted = true
				unsure = false
				progress = true
				c.cursor = event.ID
				onEvent(event)
				if event.Type == api.EventTurnEnded {
					outcome = *event.Turn
					break
				}
			}
			return nil
		})
	}
	return outcome, err
}

// cancelOnInterrupt cancels the turn at Ctrl-C, until the function that it returns is called. It calls giveUp at a
// second Ctrl-C, and when the harness cannot be told.
func (c *conversation) cancelOnInterrupt(ctx context.Context, giveUp func()) func() {
	interrupted, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	over := make(chan struct{})
	session := c.session
	var watcher sync.WaitGroup
	watcher.Go(func() {
		select {
		case <-over:
			return
		case <-interrupted.Done():
		}
		again, stop := signal.NotifyContext(ctx, os.Interrupt)
		defer stop()
		if err := c.client.Cancel(again, session); err == nil {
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
