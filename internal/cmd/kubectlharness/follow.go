package kubectlharness

import (
	"context"
	"fmt"
	"sync"

	"github.com/oharness/oharness-operator/harness/api"
)

// follower passes on the events of one turn.
type follower struct {
	*conversation
	turn    *turn
	onEvent func(api.Event)
	// position is the last event of any turn. The conversation's cursor moves with this turn's alone, since the events
	// of a later one are still to be shown.
	position string
	sawEnd   bool
}

// follow passes on a turn's events up to api.EventTurnEnded, through broken connections and restarts.
func (c *conversation) follow(ctx context.Context, t *turn, onEvent func(api.Event)) error {
	f := &follower{conversation: c, turn: t, onEvent: onEvent, position: c.cursor}
	for !t.State.Ended() {
		err := f.stream(ctx)
		if err == nil || codeOf(err) != "" && !isTransient(err) {
			return err
		}
		if err := awaitRetry(ctx); err != nil {
			return err
		}
		if err := c.withRetry(ctx, func() error { return f.refresh(ctx) }); err != nil {
			return err
		}
	}
	return f.catchUp(ctx)
}

// stream returns nil once it has seen the turn end.
func (f *follower) stream(ctx context.Context) error {
	var watcher sync.WaitGroup
	defer watcher.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if f.turn.State == api.TurnQueued { // No event tells that it was cancelled in the queue.
		id := f.turn.ID
		watcher.Go(func() {
			now, err := f.client.WaitTurn(ctx, f.session, id)
			if err != nil || now.State == api.TurnCancelled {
				stop()
			}
		})
	}
	for event, err := range f.client.Events(ctx, f.session, f.position) {
		if err != nil {
			return err
		}
		f.deliver(event)
		if f.sawEnd {
			break
		}
	}
	return nil
}

func (f *follower) refresh(ctx context.Context) error {
	now, err := f.client.Turn(ctx, f.session, f.turn.ID)
	if err == nil {
		f.turn.Turn = now
	}
	if codeOf(err) != api.CodeNotFound {
		return err
	}
	// A harness without the route still tells through its events, but starts nothing that is queued.
	err = f.deliverStored(ctx)
	if err == nil && f.turn.State == api.TurnQueued {
		return fmt.Errorf("turn %s stays queued: %w", f.turn.ID, errNoDurableTurns)
	}
	return err
}

func (f *follower) deliverStored(ctx context.Context) error {
	events, err := f.history(ctx, f.client, f.session, f.position)
	for _, event := range events {
		f.deliver(event)
	}
	return err
}

// catchUp passes on the rest of a turn that has ended.
func (f *follower) catchUp(ctx context.Context) error {
	if err := f.deliverStored(ctx); err != nil {
		return err
	}
	if !f.sawEnd {
		f.onEvent(api.Event{Type: api.EventTurnEnded, TurnID: f.turn.ID, Turn: new(f.turn.Turn)})
	}
	return nil
}

func (f *follower) deliver(event api.Event) {
	f.position = event.ID
	if event.TurnID != f.turn.ID {
		return
	}
	f.cursor = event.ID
	f.turn.track(event)
	f.sawEnd = event.Type == api.EventTurnEnded
	f.onEvent(event)
}
