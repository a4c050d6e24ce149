// Package store keeps sessions in SQLite. A session is a row of settings and a log of events, from which the model's
// view of the conversation is rebuilt. A write has been synced to disk when it returns.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/gofrs/flock"
	_ "modernc.org/sqlite" // The driver.
)

// ErrLocked means that another harness uses the data directory.
var ErrLocked = errors.New("another harness is using the data directory")

const readers = 4

// Store is the session database of one data directory.
type Store struct {
	dir  string
	log  *slog.Logger
	lock *flock.Flock
	// writer has one connection, so writes queue here and never meet a locked database.
	writer  *sql.DB
	reader  *sql.DB
	batches batches
	reserve reserve
	sweeper sweeper
	health  health
	changes changes
	closed  atomic.Bool

	prepared statements
}

// Open locks the directory, and creates or migrates the database in it.
func Open(ctx context.Context, dir string, log *slog.Logger) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the data directory: %w", err)
	}
	s := &Store{dir: dir, log: log, lock: flock.New(filepath.Join(dir, "lock")), reserve: reserveIn(dir)}
	s.batches.committing = make(chan struct{}, 1)
	locked, err := s.lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock the data directory: %w", err)
	}
	if !locked {
		return nil, ErrLocked
	}
	s.reserve.release() // Opening takes some space, also on a volume that is full.
	err = s.open(ctx)
	s.refillReserve()
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the session database: %w", err), s.Close())
	}
	s.probe(ctx)
	s.finishDeletions(ctx)
	s.resumeSweep(ctx)
	return s, nil
}

func (s *Store) open(ctx context.Context) error {
	path := filepath.Join(s.dir, "sessions.db")
	if err := CreatePrivately(path); err != nil {
		return err
	}
	if err := s.makeShrinkable(ctx, path); err != nil {
		s.log.Warn("the session database will reuse the space of deleted sessions, but not give it back", "error", err)
	}
	var err error
	s.writer, err = connect(path, 1, "journal_mode(WAL)", "synchronous(FULL)", "foreign_keys(ON)", "secure_delete(ON)",
		fmt.Sprintf("wal_autocheckpoint(%d)", s.reserve.checkpointPages()))
	if err != nil {
		return err
	}
	s.reader, err = connect(path, readers, "query_only(ON)")
	if err != nil {
		return err
	}
	if err := s.migrate(ctx); err != nil {
		return err
	}
	return s.prepareStatements(ctx)
}

// CreatePrivately makes a file unless it exists. SQLite would create it readable by all, and gives its side files the
// same mode.
func CreatePrivately(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600) //nolint:gosec // The directory is the caller's choice.
	if err != nil {
		return err
	}
	return file.Close()
}

func connect(path string, connections int, pragmas ...string) (*sql.DB, error) {
	query := url.Values{
		"_pragma": append(pragmas, "busy_timeout(10000)", "temp_store(MEMORY)"),
		"_txlock": {"immediate"},
	}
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
	s.sweeper.close()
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
	conn, err := s.writer.Conn(ctx)
	if err != nil {
		return s.classify(err)
	}
	defer conn.Close()
	err = transact(ctx, conn, fn)
	s.health.noteWrite(err)
	return s.classify(err)
}

func transact(ctx context.Context, conn *sql.Conn, fn func(context.Context, *sql.Tx) error) error {
	tx, err := conn.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := fn(ctx, tx); err != nil {
		_ = tx.Rollback() // SQLite has already rolled back after some errors; the first one is the cause.
		return err
	}
	return tx.Commit()
}
