package host

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/oharness/oharness-operator/harness/plugin"
)

const (
	queueCapacity = 1000
	warnInterval  = 10 * time.Second
)

// Audit hands each sink its own copy of the event. It never blocks.
func (r *Registry) Audit(event plugin.AuditEvent) {
	for _, in := range r.table.Load().owners {
		for _, q := range in.queues {
			q.push(event)
		}
	}
}

// DroppedAuditEvents counts the events that found a sink's queue full.
func (r *Registry) DroppedAuditEvents() int64 { return r.dropped.Load() }

// auditQueue feeds one sink.
type auditQueue struct {
	owner    *instance
	dropped  *atomic.Int64
	warnDrop rate.Sometimes
	abort    context.CancelFunc
	drained  chan struct{}

	mu     sync.Mutex
	events chan plugin.AuditEvent
	closed bool
}

func newAuditQueue(owner *instance, sink plugin.AuditSink, dropped *atomic.Int64) *auditQueue {
	ctx, abort := context.WithCancel(context.WithoutCancel(owner.lifetime))
	q := &auditQueue{
		owner: owner, dropped: dropped, warnDrop: rate.Sometimes{Interval: warnInterval}, abort: abort,
		drained: make(chan struct{}), events: make(chan plugin.AuditEvent, queueCapacity),
	}
	go q.deliver(ctx, sink)
	return q
}

func (q *auditQueue) deliver(ctx context.Context, sink plugin.AuditSink) {
	defer close(q.drained)
	warnFailure := rate.Sometimes{Interval: warnInterval}
	for event := range q.events {
		if ctx.Err() != nil {
			return
		}
		if err := withRecoverVoid(q.owner.log, func() error { return sink(ctx, event) }); err != nil {
			warnFailure.Do(func() { q.owner.log.Warn("an audit sink failed to take an event") })
		}
	}
}

func (q *auditQueue) push(event plugin.AuditEvent) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed {
		return
	}
	select {
	case q.events <- event:
	default:
		q.dropped.Add(1)
		q.warnDrop.Do(func() {
			q.owner.log.Warn("an audit sink's queue is full; dropping events", "capacity", queueCapacity)
		})
	}
}

// flush takes no more events and waits for the pending ones. After it returns, the sink gets no further call.
func (q *auditQueue) flush(ctx context.Context) error {
	defer q.abort()
	q.mu.Lock()
	q.closed = true
	close(q.events)
	q.mu.Unlock()
	select {
	case <-q.drained:
		return nil
	case <-ctx.Done():
		return errors.New("flushing its audit queue timed out")
	}
}
