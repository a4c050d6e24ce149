package kubectlharness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/oharness/oharness-operator/harness/api"
)

var errNotSent = errors.New("the prompt was not sent")

// turn is a prompt on its way through a harness. Its State is empty until the harness is known to have it.
type turn struct {
	api.Turn
	request api.TurnRequest
	// mayHaveArrived says that a request to start the turn broke off before its reply.
	mayHaveArrived bool
}

func newTurn(text string, interactive bool) *turn {
	return &turn{Turn: api.Turn{ID: newID("turn")}, request: api.TurnRequest{Text: text, Interactive: interactive}}
}

func (t *turn) accepted() bool { return t.State != "" }

// track keeps the state up with an event of the session.
func (t *turn) track(event api.Event) {
	if event.TurnID != t.ID {
		return
	}
	if event.Type == api.EventTurnEnded {
		t.Turn = *event.Turn
	} else if t.State == api.TurnQueued {
		t.State = api.TurnRunning
	}
}

// runTurn sends a turn unless the harness has it, and passes on its events until it has ended. Ctrl-C cancels the turn,
// and a second one gives up waiting for that.
func (c *conversation) runTurn(ctx context.Context, t *turn, onEvent func(api.Event)) error {
	untilFirst, untilSecond, stop := notifyInterrupts(ctx)
	defer stop()
	// The first Ctrl-C lets a request finish, which could otherwise overtake its own cancellation.
	err := c.withRetry(untilFirst, func() error { return c.start(untilSecond, t) })
	if err == nil {
		err = c.follow(untilFirst, t, onEvent)
	}
	if err == nil || untilFirst.Err() == nil {
		return err
	}
	if !t.accepted() && !t.mayHaveArrived {
		return errNotSent
	}
	err = c.withRetry(untilSecond, func() error { return c.cancel(untilSecond, t) })
	if err == nil {
		err = c.follow(untilSecond, t, onEvent)
	}
	if err != nil && untilSecond.Err() != nil {
		return fmt.Errorf("turn %s of session %s may not have been cancelled", t.ID, c.session)
	}
	return err
}

// start makes one attempt to hand a turn to the harness, and is safe to repeat.
func (c *conversation) start(ctx context.Context, t *turn) error {
	if t.accepted() {
		return nil
	}
	err := c.submit(ctx, t)
	if codeOf(err) == api.CodeNotFound { // If the session is what is missing, and not the route, POST says so too.
		return c.post(ctx, t)
	}
	if t.State == api.TurnQueued {
		c.note("The turn is queued.")
	}
	return err
}

func (c *conversation) submit(ctx context.Context, t *turn) error {
	stored, err := c.client.Submit(ctx, c.session, t.ID, t.request)
	if err != nil {
		t.mayHaveArrived = t.mayHaveArrived || mayHaveArrived(err)
		return err
	}
	t.Turn = stored
	return nil
}

// post starts a turn on a harness that has no durable ones. That harness chooses the id.
func (c *conversation) post(ctx context.Context, t *turn) error {
	if err := c.findPosted(ctx, t); err != nil || t.accepted() {
		return err
	}
	for event, err := range c.client.Stream(ctx, c.session, t.request) {
		if err != nil {
			t.mayHaveArrived = t.mayHaveArrived || mayHaveArrived(err)
			return err
		}
		if event.Type == api.EventTurnStarted {
			t.Turn = api.Turn{ID: event.TurnID, State: api.TurnRunning}
			break
		}
	}
	return nil
}

// findPosted has the session's events tell whether a request that broke off did start the turn.
func (c *conversation) findPosted(ctx context.Context, t *turn) error {
	if t.accepted() || !t.mayHaveArrived {
		return nil
	}
	events, err := c.history(ctx, c.client, c.session, c.cursor)
	for _, event := range events {
		if event.Type == api.EventTurnStarted && event.Text == t.request.Text {
			t.Turn = api.Turn{ID: event.TurnID, State: api.TurnRunning}
		}
	}
	return err
}

// cancel makes one attempt to end a turn, and is safe to repeat.
func (c *conversation) cancel(ctx context.Context, t *turn) error {
	ended, err := c.client.CancelTurn(ctx, c.session, t.ID)
	if err == nil {
		t.Turn = ended
	}
	if codeOf(err) != api.CodeNotFound {
		return err
	}
	if err := c.findPosted(ctx, t); err != nil {
		return err
	}
	if !t.accepted() {
		return errNotSent
	}
	return c.client.Cancel(ctx, c.session)
}

// notifyInterrupts returns a context that ends at the first Ctrl-C or SIGTERM, and one that ends at the second.
func notifyInterrupts(ctx context.Context) (untilFirst, untilSecond context.Context, stop func()) {
	untilSecond, endSecond := context.WithCancel(ctx)
	untilFirst, endFirst := context.WithCancel(untilSecond)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for _, end := range []func(){endFirst, endSecond} {
			select {
			case <-signals:
			case <-untilSecond.Done():
			}
			end()
		}
	})
	return untilFirst, untilSecond, func() {
		signal.Stop(signals)
		endFirst()
		endSecond()
		watcher.Wait()
	}
}
