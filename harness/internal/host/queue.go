package host

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

const (
	queueCapacity = 1000
	warnInterval  = 10 * time.Second
)

// sinkQueue feeds one sink of audit events or of spans.
type sinkQueue[T any] struct {
	// kind is "audit" or "span".
	kind     string
	owner    *instance
	dropped  *atomic.Int64
	warnDrop rate.Sometimes
	abort    context.CancelFunc
	drained  chan struct{}

	mu sync.Mutex
	// events has pointers, since a channel takes the room of all its values from the start.
	events chan *T
	closed bool
}

func newSinkQueue[T any](
	owner *instance, kind string, sink func(context.Context, T) error, dropped *atomic.Int64,
) *sinkQueue[T] {
	//nolint:gosec // flush calls abort.
	ctx, abort := context.WithCancel(context.WithoutCancel(owner.lifetime))
	q := &sinkQueue[T]{
		kind:  kind,
		owner: owner, dropped: dropped, warnDrop: rate.Sometimes{Interval: warnInterval}, abort: abort,
		drained: make(chan struct{}), events: make(chan *T, queueCapacity),
	}
	go q.deliver(ctx, sink)
	return q
}

func (q *sinkQueue[T]) deliver(ctx context.Context, sink func(context.Context, T) error) {
	defer close(q.drained)
	warnFailure := rate.Sometimes{Interval: warnInterval}
	for event := range q.events {
		if ctx.Err() != nil {
			return
		}
		if err := withRecoverVoid(q.owner.log, func() error { return sink(ctx, *event) }); err != nil {
			warnFailure.Do(func() { q.owner.log.Warn("its " + q.kind + " sink failed to take an event") })
		}
	}
}

func (q *sinkQueue[T]) push(event T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed {
		return
	}
	select {
	case q.events <- &event:
	default:
		q.dropped.Add(1)
		q.warnDrop.Do(func() {
			q.owner.log.Warn("its "+q.kind+" sink's queue is full; dropping events", "capacity", queueCapacity)
		})
	}
}

// flush takes no more events and waits for the pending ones. After it returns, the sink gets no further call.
func (q *sinkQueue[T]) flush(ctx context.Context) error {
	defer q.abort()
	q.mu.Lock()
	q.closed = true
	close(q.events)
	q.mu.Unlock()
	select {
	case <-q.drained:
		return nil
	case <-ctx.Done():
		return errors.New("flushing its " + q.kind + " queue timed out")
	}
}
