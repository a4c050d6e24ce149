package notifywebhook

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

const (
	queueCapacity = 1000
	warnInterval  = 10 * time.Second
)

// patience is how long an outbox keeps trying.
type patience struct {
	firstDelay, maxDelay time.Duration
	// perMessage counts from the event, so that an outage leaves no backlog of stale messages.
	perMessage time.Duration
	atShutdown time.Duration
}

func defaultPatience() patience {
	return patience{
		firstDelay: time.Second, maxDelay: 30 * time.Second, perMessage: 5 * time.Minute, atShutdown: 3 * time.Second,
	}
}

// outbox sends messages one at a time. Questions have a queue of their own and go first, so that a burst of turns
// cannot crowd out what a person has to act on.
type outbox struct {
	sender   sender
	log      *slog.Logger
	patience patience

	questions, ends chan message
	dropped         atomic.Int64
	warnDrop        rate.Sometimes

	closing chan struct{}
	abort   context.CancelFunc
	worker  sync.WaitGroup
}

func newOutbox(s sender, log *slog.Logger, p patience) *outbox {
	return &outbox{
		sender: s, log: log, patience: p,
		questions: make(chan message, queueCapacity), ends: make(chan message, queueCapacity),
		warnDrop: rate.Sometimes{Interval: warnInterval}, closing: make(chan struct{}), abort: func() {},
	}
}

// add never blocks.
func (o *outbox) add(m message) {
	queue := o.ends
	if m.Event == eventQuestion {
		queue = o.questions
	}
	select {
	case queue <- m:
	default:
		o.drop(m, "the queue is full")
	}
}

func (o *outbox) drop(m message, cause string) {
	dropped := o.dropped.Add(1)
	o.warnDrop.Do(func() {
		o.log.Warn("a notification was dropped",
			"cause", cause, "event", m.Event, "session", m.SessionID, "droppedSoFar", dropped)
	})
}

// start sets the worker going. It outlives ctx, to flush at shutdown.
func (o *outbox) start(ctx context.Context) error {
	ctx, o.abort = context.WithCancel(context.WithoutCancel(ctx)) //nolint:gosec // The outbox calls it in close.
	o.worker.Go(func() {
		for ctx.Err() == nil {
			m, ok := o.next()
			if !ok {
				return
			}
			o.deliver(ctx, m)
		}
	})
	return nil
}

// next waits for a message. It reports false once the outbox is closing and empty.
func (o *outbox) next() (m message, ok bool) {
	select {
	case m = <-o.questions:
		return m, true
	default:
	}
	select {
	case m = <-o.questions:
		return m, true
	case m = <-o.ends:
		return m, true
	case <-o.closing:
	}
	if len(o.questions)+len(o.ends) > 0 {
		return o.next()
	}
	return m, false
}

func (o *outbox) deliver(ctx context.Context, m message) {
	ctx, cancel := context.WithDeadline(ctx, m.Time.Add(o.patience.perMessage))
	defer cancel()
	cause := "it waited too long in the queue"
	for delay := o.patience.firstDelay; ctx.Err() == nil; delay = min(2*delay, o.patience.maxDelay) {
		isLastAttempt := o.isClosing()
		failed := o.sender.send(ctx, m)
		if failed == nil {
			return
		}
		cause = failed.cause
		if !failed.mayPass || isLastAttempt {
			break
		}
		select {
		case <-time.After(max(delay, failed.retryAfter)):
		case <-o.closing:
		case <-ctx.Done():
		}
	}
	o.drop(m, cause)
}

func (o *outbox) isClosing() bool {
	select {
	case <-o.closing:
		return true
	default:
		return false
	}
}

// close gives each message that is left one attempt, for as long as a shutdown can wait.
func (o *outbox) close(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, o.patience.atShutdown)
	defer cancel()
	context.AfterFunc(ctx, o.abort)
	close(o.closing)
	o.worker.Wait()
	o.sender.client.CloseIdleConnections()
	if lost := o.dropped.Load() + int64(len(o.questions)+len(o.ends)); lost > 0 {
		o.log.Warn("some notifications were never delivered", "count", lost)
	}
	return nil
}
