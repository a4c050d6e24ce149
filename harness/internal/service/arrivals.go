package service

import (
	"sync"
	"time"

	"github.com/oharness/oharness-operator/harness/internal/traceparent"
)

// arrival is when a queued turn was accepted, and in which trace. It enters the log when the turn starts.
type arrival struct {
	at     time.Time
	parent traceparent.Parent
}

type queuedTurn struct {
	session int64
	id      string
}

// arrivals holds those of the turns that this process has queued.
type arrivals struct {
	// since stands in for the arrival of a turn that an earlier process queued.
	since time.Time

	mu    sync.Mutex
	turns map[queuedTurn]arrival
}

func (a *arrivals) add(turn queuedTurn, parent traceparent.Parent) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.turns[turn] = arrival{at: time.Now(), parent: parent}
}

func (a *arrivals) take(turn queuedTurn) arrival {
	a.mu.Lock()
	defer a.mu.Unlock()
	found, known := a.turns[turn]
	if !known {
		return arrival{at: a.since}
	}
	delete(a.turns, turn)
	return found
}
