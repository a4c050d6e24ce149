// Package store keeps sessions in SQLite. A session is a row of settings and a log of events, from which the model's
// view of the conversation is rebuilt. A write has been synced to disk when it returns.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/gofrs/flock"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/oharness/oharness-operator/harness/api"
)

// ErrLocked means that another harness uses the data directory.
var ErrLocked = errors.New("another harness is using the data directory")

const readers = 4

// Store is the session database of one data directory.
type Store struct {
	lock *flock.Flock
	// writer has one connection, so writes queue here and never meet a locked database.
	writer  *sql.DB
	reader  *sql.DB
	batches batches
	closed  atomic.Bool
	// These run in every turn, where parsing them anew would cost as much as the sync does.
	insertEvent, advanceSession, selectSession *sql.Stmt
}

// Open locks the directory, and creates or migrates the database in it.
func Open(ctx context.Context, dir string) (_ *Store, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the data directory: %w", err)
	}
	s := &Store{lock: flock.New(filepath.Join(dir, "lock"))}
	switch locked, err := s.lock.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("lock the data directory: %w", err)
	case !locked:
		return nil, ErrLocked
	}
	defer func() {
		if err != nil {
			err = errors.Join(fmt.Errorf("open the session database: %w", err), s.Close())
		}
	}()
	path := filepath.Join(dir, "sessions.db")
	// SQLite would create it readable by all, and gives its side files the same mode.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600) //nolint:gosec // The directory is the caller's choice.
	if err != nil {
		return nil, err
	}
	if err := file.Close(); err != nil {
		return nil, err
	}
	if s.writer, err = connect(path, 1, "journal_mode(WAL)", "synchronous(FULL)", "foreign_keys(ON)", "secure_delete(FAST)"); err != nil {
		return nil, err
	}
	if s.reader, err = connect(path, readers, "query_only(ON)"); err != nil {
		return nil, err
	}
	if err := s.migrate(ctx); err != nil {
		return nil, err
	}
	var errs [3]error
	s.insertEvent, errs[0] = s.writer.PrepareContext(ctx, insertEvent)
	s.advanceSession, errs[1] = s.writer.PrepareContext(ctx, advanceSession)
	s.selectSession, errs[2] = s.reader.PrepareContext(ctx, selectSession)
	return s, errors.Join(errs[:]...)
}

func connect(path string, connections int, pragmas ...string) (*sql.DB, error) {
	query := url.Values{"_pragma": append(pragmas, "busy_timeout(10000)", "temp_store(MEMORY)"), "_txlock": {"immediate"}}
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: query.Encode()}).String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return db, nil
}

// Close closes the database and unlocks the directory.
func (s *Store) Close() error {
	s.closed.Store(true)
	var errs []error
	for _, db := range []*sql.DB{s.reader, s.writer} {
		if db != nil {
			errs = append(errs, db.Close())
		}
	}
	return errors.Join(append(errs, s.lock.Unlock())...)
}

// write runs fn in a transaction. A write is never cancelled half way, so that its caller knows whether it happened.
func (s *Store) write(ctx context.Context, fn func(context.Context, *sql.Tx) error) error {
	ctx = context.WithoutCancel(ctx)
	tx, err := s.writer.BeginTx(ctx, nil)
	if err != nil {
		return s.explain(err)
	}
	if err := fn(ctx, tx); err != nil {
		_ = tx.Rollback() // SQLite has already rolled back after some errors; the first one is the cause.
		return s.explain(err)
	}
	return s.explain(tx.Commit())
}

// explain turns an error of the database into one for the user.
func (s *Store) explain(err error) error {
	if _, shown := errors.AsType[*api.Error](err); err == nil || shown {
		return err
	}
	if errors.Is(err, sql.ErrNoRows) {
		return api.CodeNotFound.Errorf("there is no such session")
	}
	if s.closed.Load() { // Requests still arrive in the last moments of a stop.
		return api.CodeShuttingDown.Errorf("the harness has stopped; try again shortly")
	}
	if fault, ok := errors.AsType[*sqlite.Error](err); ok && fault.Code() == sqlite3.SQLITE_FULL {
		return api.CodeStorageFull.Errorf("the data volume is full; free some space or grow it, then try again")
	}
	return api.CodeStorageFailed.Errorf("the session database failed (%v); check that the data volume is writable and has space", err)
}
