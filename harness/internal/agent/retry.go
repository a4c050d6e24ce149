package agent

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/plugin"
)

const (
	maxAttempts  = 4
	firstBackoff = 500 * time.Millisecond
	// maxRetryWait bounds the sum of the waits between attempts. A server that asks for more is not asked again.
	maxRetryWait = 2 * time.Minute
)

// retries counts the failed attempts at one reply.
type retries struct {
	failed int
	waited time.Duration
}

// next says whether an attempt that failed with err is followed by another, and when.
func (r *retries) next(err error) (wait time.Duration, again bool) {
	r.failed++
	fault, ok := errors.AsType[*plugin.ModelError](err)
	if !ok || r.failed >= maxAttempts || !mayPass(fault.Kind) {
		return 0, false
	}
	wait = fault.RetryAfter
	if wait <= 0 {
		backoff := firstBackoff << (r.failed - 1)
		wait = backoff - rand.N(backoff/4) //nolint:gosec // Jitter needs no secrecy.
	}
	r.waited += wait
	return wait, r.waited <= maxRetryWait
}

// awaitRetry waits for the next attempt, or until the turn is handed over.
func (t *Turn) awaitRetry(ctx context.Context, reason string, wait time.Duration, visible bool) error {
	if visible {
		t.announceRetry(reason, wait)
	}
	began := time.Now()
	select {
	case <-time.After(wait):
	case <-t.handover():
	case <-ctx.Done():
	}
	t.recorder.spend(0, time.Since(began))
	return context.Cause(ctx)
}

// announceRetry voids what watchers have seen of the reply.
func (t *Turn) announceRetry(reason string, wait time.Duration) {
	t.journal.Announce(api.Event{Type: api.EventRetry, Text: reason, WaitMS: wait.Milliseconds()})
}
