package service

import (
	"context"
	"sync"
	"time"
)

// alarm calls ring at the earliest time for which it has been set, one call at a time. It has no goroutine between.
type alarm struct {
	ring func()

	mu      sync.Mutex
	timer   *time.Timer
	due     time.Time
	stopped bool
	// ringing is open while ring runs, and otherwise nil.
	ringing chan struct{}
}

func (a *alarm) setFor(due time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.stopped || !a.due.IsZero() && a.due.Before(due) {
		return
	}
	a.due = due
	if a.ringing == nil {
		a.arm()
	}
}

// arm is called with mu held.
func (a *alarm) arm() {
	if a.timer != nil {
		a.timer.Stop()
	}
	a.timer = time.AfterFunc(time.Until(a.due), a.fire)
}

func (a *alarm) fire() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.stopped || a.ringing != nil {
		return
	}
	a.due = time.Time{}
	a.ringing = make(chan struct{})
	a.mu.Unlock()
	a.ring()
	a.mu.Lock()
	close(a.ringing)
	a.ringing = nil
	if !a.stopped && !a.due.IsZero() {
		a.arm()
	}
}

// isStopped lets a long ring end early.
func (a *alarm) isStopped() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.stopped
}

// stop silences the alarm for good, and waits for a ring that is under way or for ctx.
func (a *alarm) stop(ctx context.Context) {
	a.mu.Lock()
	a.stopped = true
	if a.timer != nil {
		a.timer.Stop()
	}
	ringing := a.ringing
	a.mu.Unlock()
	if ringing == nil {
		return
	}
	select {
	case <-ringing:
	case <-ctx.Done():
	}
}
