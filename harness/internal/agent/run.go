package agent

import (
	"context"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/feed"
)

// Run is a turn as its watchers see it.
type Run struct {
	cancel context.CancelCauseFunc
	// plan is set when the session turns plan mode on during the turn.
	plan atomic.Bool
	// from stands before the turn's first event. It is set before anyone can watch.
	from follower
	// lastSeq is that of the turn's last event. It is set before that is published.
	lastSeq atomic.Int64

	done    chan struct{}
	outcome api.Turn
}

// isTurn is false for the run that holds a session while it is deleted.
func (r *Run) isTurn() bool { return r.done != nil }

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

// Batches yields the turn's events from the first, until the last or the end of ctx.
func (r *Run) Batches(ctx context.Context) iter.Seq2[Batch, error] {
	return func(yield func(Batch, error) bool) {
		f := r.from
		f.feed.Retain()
		defer f.feed.Release()
		f.run(ctx, func(batch Batch, err error) bool {
			last := slices.IndexFunc(batch.Items, r.endsWith)
			if last < 0 {
				return yield(batch, err)
			}
			batch.Items = batch.Items[:last+1]
			yield(batch, err)
			return false
		})
	}
}

func (r *Run) endsWith(item feed.Item) bool {
	if item.Event != nil {
		return item.Event.Type == api.EventTurnEnded
	}
	return item.At.Seq == r.lastSeq.Load()
}
