package service

import (
	"slices"
	"sync"

	"github.com/oharness/oharness-operator/harness/api"
)

// maxRunningTurns is how many turns may run at once.
const maxRunningTurns = 512

// maxRunningOfCaller is how many of those one caller's sessions may have, in a harness with "access".
const maxRunningOfCaller = 64

// place is a session in the line.
type place struct {
	sessionID, owner string
}

// slots counts the running turns, and lines up the sessions whose next durable turn needs a slot.
type slots struct {
	// start is called in a goroutine of its own, with a slot that it frees.
	start func(place)
	// isShared says that maxRunningOfCaller holds.
	isShared bool

	mu                sync.Mutex
	taken             int
	takenBy           map[string]int
	line              []place
	inLine            map[place]bool
	draining, stopped bool
	becameIdle        chan struct{}
}

func shuttingDown() error {
	return api.CodeShuttingDown.Errorf("the harness is shutting down; try again shortly")
}

// take gives a slot to a turn that has just arrived, or says why it cannot start now.
func (s *slots) take(owner string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.draining:
		return shuttingDown()
	case s.taken >= maxRunningTurns:
		const format = "%d turns are running, which is the limit; try again shortly"
		return api.CodeTooManyTurns.Errorf(format, maxRunningTurns)
	case !s.hasRoomFor(owner):
		const format = "%d of your turns are running, which is the limit for one caller; try again shortly"
		return api.CodeTooManyTurns.Errorf(format, maxRunningOfCaller)
	}
	s.count(owner, 1)
	return nil
}

// hasRoomFor and count are called with mu held.
func (s *slots) hasRoomFor(owner string) bool {
	return !s.isShared || s.takenBy[owner] < maxRunningOfCaller
}

func (s *slots) count(owner string, change int) {
	if s.takenBy == nil {
		s.takenBy = map[string]int{}
	}
	s.taken += change
	s.takenBy[owner] += change
	if s.takenBy[owner] == 0 {
		delete(s.takenBy, owner)
	}
}

func (s *slots) free(owner string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.count(owner, -1)
	s.serveLine()
	if s.taken == 0 && s.becameIdle != nil {
		close(s.becameIdle)
		s.becameIdle = nil
	}
}

// schedule has start called for the session, as soon as there is a slot.
func (s *slots) schedule(session api.Session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := place{sessionID: session.ID, owner: session.Owner}
	if s.stopped || s.inLine[last] {
		return
	}
	if s.inLine == nil {
		s.inLine = map[place]bool{}
	}
	s.inLine[last] = true
	s.line = append(s.line, last)
	s.serveLine()
}

// serveLine passes over the sessions of a caller who has their share. It is called with mu held.
func (s *slots) serveLine() {
	for s.taken < maxRunningTurns && !s.stopped {
		i := slices.IndexFunc(s.line, func(p place) bool { return s.hasRoomFor(p.owner) })
		if i < 0 {
			return
		}
		next := s.line[i]
		s.line = slices.Delete(s.line, i, i+1)
		delete(s.inLine, next)
		s.count(next.owner, 1)
		go s.start(next)
	}
}

func (s *slots) refuseNewTurns() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.draining = true
}

func (s *slots) isDraining() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.draining
}

func (s *slots) stopScheduling() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = true
}

// idle is closed once no slot is taken.
func (s *slots) idle() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.taken == 0 {
		done := make(chan struct{})
		close(done)
		return done
	}
	if s.becameIdle == nil {
		s.becameIdle = make(chan struct{})
	}
	return s.becameIdle
}
