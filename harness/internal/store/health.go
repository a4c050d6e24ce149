package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/stack"
)

const (
	// repeatLogAfter is how long a cause stays out of the log once it is in it.
	repeatLogAfter  = 10 * time.Minute
	maxLoggedCauses = 256
)

// health is what the store has learnt of its file and its volume.
type health struct {
	// full says that the last write found no space.
	full atomic.Bool

	mu          sync.Mutex
	fileDamaged bool
	// damagedSessions have an event that cannot be read. Deleting one mends it.
	damagedSessions map[int64]bool
	loggedAt        map[string]time.Time
}

// damagedEvent is an event that is missing or cannot be decoded, in a file that SQLite finds sound.
type damagedEvent struct {
	session, seq int64
	fault        string
}

func (d *damagedEvent) Error() string {
	return fmt.Sprintf("event %d of session number %d %s", d.seq, d.session, d.fault)
}

// Damaged reports whether a read has met damage that is still there.
func (s *Store) Damaged() bool {
	s.health.mu.Lock()
	defer s.health.mu.Unlock()
	return s.health.fileDamaged || len(s.health.damagedSessions) > 0
}

// probe reads the newest session and the newest event, so that damage which would fail every request is known before
// the first. Reading the whole file would make each start as slow as the file is large.
func (s *Store) probe(ctx context.Context) {
	_, _ = s.Sessions(ctx, "", math.MaxInt64, 1) // A failure is logged and noted.
	var seq int64
	_ = s.classify(s.reader.QueryRowContext(ctx, `SELECT seq FROM events ORDER BY rowid DESC LIMIT 1`).Scan(&seq))
}

// missingEvent is the error for an event that should exist. Its session may just have been deleted.
func (s *Store) missingEvent(ctx context.Context, session, seq int64) error {
	const selectNumber = `SELECT number FROM sessions WHERE number = ? AND NOT ` + isTombstone
	err := s.reader.QueryRowContext(ctx, selectNumber, session).Scan(&session)
	if err == nil {
		err = &damagedEvent{session: session, seq: seq, fault: "or one after it is missing"}
	}
	return s.classify(err)
}

// classify turns an error of the database into one for the user, and logs its cause.
func (s *Store) classify(err error) error {
	_, classified := errors.AsType[*api.Error](err)
	switch {
	case err == nil || classified || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded):
		return err
	case errors.Is(err, sql.ErrNoRows):
		return NoSuchSession()
	case s.closed.Load(): // Requests still arrive in the last moments of a stop.
		return api.CodeShuttingDown.Errorf("the harness has stopped; try again shortly")
	case resultCode(err) == sqlite3.SQLITE_INTERRUPT:
		return context.Canceled
	}
	if s.health.isNewCause(err) {
		s.log.Error("the session database failed", "error", err, stack.Attr())
	}
	if event, ok := errors.AsType[*damagedEvent](err); ok {
		s.health.noteSessionDamaged(event.session, true)
		return api.CodeStorageFailed.Errorf("event %d of this session is damaged; "+
			"delete the session, or restore the data volume from a backup", event.seq)
	}
	switch resultCode(err) {
	case sqlite3.SQLITE_FULL:
		return api.CodeStorageFull.Errorf("the data volume is full; delete sessions or grow it, then try again")
	case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
		s.health.noteFileDamaged()
		return api.CodeStorageFailed.Errorf("the session database is damaged; " +
			"restore the data volume from a backup, or set sessions.db aside")
	default:
		return api.CodeStorageFailed.Errorf("the session database failed (%v); "+
			"check that the data volume is writable and has space", err)
	}
}

// resultCode returns SQLite's primary result code, or zero.
func resultCode(err error) int {
	const primary = 0xff
	if fault, ok := errors.AsType[*sqlite.Error](err); ok {
		return fault.Code() & primary
	}
	return 0
}

func (h *health) noteWrite(err error) {
	if err == nil || resultCode(err) == sqlite3.SQLITE_FULL {
		h.full.Store(err != nil)
	}
}

func (h *health) noteFileDamaged() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.fileDamaged = true
}

func (h *health) noteSessionDamaged(session int64, damaged bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !damaged {
		delete(h.damagedSessions, session)
		return
	}
	if h.damagedSessions == nil {
		h.damagedSessions = map[int64]bool{}
	}
	h.damagedSessions[session] = true
}

// isNewCause keeps a fault that fails every request from filling the log.
func (h *health) isNewCause(err error) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Since(h.loggedAt[err.Error()]) < repeatLogAfter {
		return false
	}
	if h.loggedAt == nil || len(h.loggedAt) >= maxLoggedCauses {
		h.loggedAt = map[string]time.Time{}
	}
	h.loggedAt[err.Error()] = time.Now()
	return true
}
