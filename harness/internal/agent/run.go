package agent

import (
	"context"
	"iter"
	"sync"

	"github.com/oharness/oharness-operator/harness/api"
)

// Run is a turn as its watchers see it. It keeps the turn's events, so a slow watcher misses none and holds up nothing.
type Run struct {
	cancel context.CancelCauseFunc
	done   chan struct{}
	// firstSeq is that of the turn's first event, once it is stored. The engine's mutex guards it.
	firstSeq int64

	mu      sync.Mutex
	events  []api.Event
	changed chan struct{}
	outcome api.Turn
}

func (r *Run) publish(events ...api.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.events = append(r.events, events...)
	close(r.changed)
	r.changed = make(chan struct{})
}

func (r *Run) end(outcome api.Turn) {
	r.outcome = outcome
	close(r.done)
}

// Cancel asks the turn to end.
func (r *Run) Cancel() { r.cancel(api.CodeCancelled.Errorf("the turn was cancelled")) }

// Wait returns the outcome, or the error of ctx.
func (r *Run) Wait(ctx context.Context) (api.Turn, error) {
	select {
	case <-r.done:
		return r.outcome, nil
	case <-ctx.Done():
		return api.Turn{}, ctx.Err()
	}
}

// Batches yields the turn's events from the first, as many at a time as there are, until the last or the end of ctx.
func (r *Run) Batches(ctx context.Context) iter.Seq[[]api.Event] {
	return func(yield func([]api.Event) bool) {
		for sent := 0; ; {
			r.mu.Lock()
			batch, changed := r.events[sent:len(r.events):len(r.events)], r.changed
			r.mu.Unlock()
			sent += len(batch)
			if len(batch) > 0 && (!yield(batch) || batch[len(batch)-1].Type == api.EventTurnEnded) {
				return
			}
			select {
			case <-changed:
			case <-ctx.Done():
				return
			}
		}
	}
}
