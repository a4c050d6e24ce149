package service

import "sync"

// lane puts the changes to one session's turns in order. It exists only while a request or a running turn uses it, so
// a session that waits or rests takes no memory.
type lane struct {
	sessionID string
	// Mutex is held to start, queue, answer, cancel or let go of a turn, and to read the state of one. While a turn
	// runs, it alone writes to the log, without the lock.
	sync.Mutex
	// hasQueue says that turns may be queued behind the one that runs.
	hasQueue bool

	// These are guarded by the lock of the lanes. To change run takes both locks.
	users   int
	run     *Run
	changed chan struct{}
}

// lanes holds those that are in use.
type lanes struct {
	mu        sync.Mutex
	bySession map[string]*lane
	// stopCause is set once runs are to stop.
	stopCause error
}

// retain returns a session's lane, which the caller releases.
func (ls *lanes) retain(sessionID string) *lane {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if ls.bySession == nil {
		ls.bySession = map[string]*lane{}
	}
	if ls.bySession[sessionID] == nil {
		ls.bySession[sessionID] = &lane{sessionID: sessionID}
	}
	l := ls.bySession[sessionID]
	l.users++
	return l
}

func (ls *lanes) release(l *lane) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	l.users--
	if l.users == 0 {
		delete(ls.bySession, l.sessionID)
	}
}

// lock returns a session's lane, locked.
func (ls *lanes) lock(sessionID string) (l *lane, unlock func()) {
	l = ls.retain(sessionID)
	l.Lock()
	return l, func() {
		l.Unlock()
		ls.release(l)
	}
}

func (ls *lanes) setRun(l *lane, run *Run) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	l.run = run
	if run != nil && ls.stopCause != nil {
		run.cancel(ls.stopCause)
	}
}

func (ls *lanes) hasRun(sessionID string) bool {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	l := ls.bySession[sessionID]
	return l != nil && l.run != nil
}

func (ls *lanes) hasRunFor(fingerprint string) bool {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	for _, l := range ls.bySession {
		if l.run != nil && l.run.turn.Fingerprint == fingerprint {
			return true
		}
	}
	return false
}

// stopRuns stops those that there are, and any that is just starting.
func (ls *lanes) stopRuns(cause error) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	ls.stopCause = cause
	for _, l := range ls.bySession {
		if l.run != nil {
			l.run.cancel(cause)
		}
	}
}

// nextChange is closed when a turn of the session next ends, or begins to wait.
func (ls *lanes) nextChange(l *lane) <-chan struct{} {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if l.changed == nil {
		l.changed = make(chan struct{})
	}
	return l.changed
}

func (ls *lanes) notify(sessionID string) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if l := ls.bySession[sessionID]; l != nil && l.changed != nil {
		close(l.changed)
		l.changed = nil
	}
}
