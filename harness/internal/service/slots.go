package service

import (
	"sync"

	"github.com/oharness/oharness-operator/harness/api"
)

// maxRunningTurns is how many turns may run at once.
const maxRunningTurns = 512

// slots counts the running turns, and lines up the sessions whose next durable turn needs a slot.
type slots struct {
	// start is called in a goroutine of its own, with a slot that it frees.
	start func(sessionID string)

	mu                sync.Mutex
	taken             int
	line              []string
	inLine            map[string]bool
	draining, stopped bool
	becameIdle        chan struct{}
}

func shuttingDown() error {
	return api.CodeShuttingDown.Errorf("the harness is shutting down; try again shortly")
}

// take gives a slot to a turn that has just arrived, or says why it cannot start now.
func (s *slots) take() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.draining:
		return shuttingDown()
	case s.taken >= maxRunningTurns:
		const format = "%d turns are running, which is the limit; try again shortly"
		return api.CodeTooManyTurns.Errorf(format, maxRunningTurns)
	}
	s.taken++
	return nil
}

func (s *slots) free() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taken--
	s.serveLine()
	if s.taken == 0 && s.becameIdle != nil {
		close(s.becameIdle)
		s.becameIdle = nil
	}
}

// schedule has start called for the session, as soon as there is a slot.
func (s *slots) schedule(sessionID string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped || s.inLine[sessionID] {
		return
	}
	if s.inLine == nil {
		s.inLine = map[string]bool{}
	}
	s.inLine[sessionID] = true
	s.line = append(s.line, sessionID)
	s.serveLine()
}

// serveLine is called with mu held.
func (s *slots) serveLine() {
	for len(s.line) > 0 && s.taken < maxRunningTurns && !s.stopped {
		sessionID := s.line[0]
		s.line = s.line[1:]
		delete(s.inLine, sessionID)
		s.taken++
		go s.start(sessionID)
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
