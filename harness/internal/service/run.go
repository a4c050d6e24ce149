package service

import (
	"context"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/agent"
	"github.com/oharness/oharness-operator/harness/internal/feed"
	"github.com/oharness/oharness-operator/harness/internal/store"
)

// Run is the time that a turn spends in one goroutine, as its watchers see it.
type Run struct {
	turn *agent.Turn
	// session is as it was when the run began.
	session store.Session
	cancel  context.CancelCauseFunc
	// followerAtStart stands before the run's first event, and each watcher takes a copy.
	followerAtStart follower
	// lastSeq is that of the turn's last event. It is set before that is published.
	lastSeq atomic.Int64

	done    chan struct{}
	outcome api.Turn
}

// is reports whether there is a run, and of that turn.
func (r *Run) is(turnID string) bool { return r != nil && r.turn.ID == turnID }

func (r *Run) end(outcome api.Turn) {
	r.outcome = outcome
	close(r.done)
}

// outcomeOf spares a read of the store, if this is a run in which that turn has ended.
func (r *Run) outcomeOf(turnID string) (outcome api.Turn, ended bool) {
	if !r.is(turnID) {
		return outcome, false
	}
	select {
	case <-r.done:
		return r.outcome, r.outcome.State.Ended()
	default:
		return outcome, false
	}
}

// Origin returns the ids of the run's session and turn.
func (r *Run) Origin() (sessionID, turnID string) { return r.session.ID, r.turn.ID }

// HasActed reports whether the turn of a chat has called a tool that may change something.
func (r *Run) HasActed() bool { return r.turn.HasActed() }

// Cancel asks the turn to end.
func (r *Run) Cancel() { r.cancel(cancelled()) }

// Wait returns the turn as the run left it, or the error of ctx.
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
		f := r.followerAtStart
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
