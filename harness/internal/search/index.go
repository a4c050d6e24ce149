// Package search finds sessions by the words of their titles, prompts and replies.
//
// Its index is a database of its own, which the first search makes and each search brings in line with the log. So a
// turn never waits for it, an older harness never meets it, and the cure for any fault is to remove the file.
//
// A session is one row of an FTS5 table, whose rowid grows with the session's last use. Each beginning of a word is a
// token, and so is the owner. So a search reads no more of a token's list than its page needs, however common the word.
package search

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/store"
)

const (
	// format changes with the schema and with the way in which a text becomes terms. An index of another is removed.
	format = "1"
	schema = `
CREATE TABLE versions (
	session    INTEGER PRIMARY KEY,
	created_ms INTEGER NOT NULL,
	updated_ms INTEGER NOT NULL,
	seq        INTEGER NOT NULL,
	title      INTEGER NOT NULL
) STRICT;
CREATE TABLE documents (
	session INTEGER PRIMARY KEY,
	rank    INTEGER NOT NULL UNIQUE,
	owner   TEXT    NOT NULL,
	title   BLOB,
	text    BLOB
) STRICT;
CREATE VIRTUAL TABLE tokens USING fts5 (list, content = '', detail = none, columnsize = 0, tokenize = ascii);
INSERT INTO tokens (tokens, rank) VALUES ('secure-delete', 1);
PRAGMA user_version = ` + format

	// idleTime is how long the file stays open, with its cache, after its last use.
	idleTime = time.Minute
)

var errOtherFormat = errors.New("it has another format")

// Index is the search index of one data directory.
type Index struct {
	sessions *store.Store
	log      *slog.Logger
	path     string

	// mu is held for one portion of work at a time, so that callers take turns.
	mu     sync.Mutex
	db     *sql.DB
	closed bool
	// current has, for each owner who has searched, the store's count of changes when their sessions were last indexed.
	// The empty owner stands for all.
	current map[string]int64
	// discards counts how often the file was removed.
	discards int
}

// Open removes an index that has what the log no longer has, as after a deletion by an older harness. It makes none.
func Open(ctx context.Context, sessions *store.Store, log *slog.Logger) *Index {
	x := &Index{sessions: sessions, log: log, path: filepath.Join(sessions.Dir(), "search.db")}
	if x.exists() {
		_ = x.use(func(db *sql.DB) error { return x.checkAgainstLog(ctx, db) }) // A failure removes it.
		// An idle harness keeps none of its pages.
		x.disconnect()
	}
	return x
}

// Close closes the file.
func (x *Index) Close() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.closed = true
	x.disconnect()
}

// Remove wipes what the index has of a session that was deleted. On a full volume it may remove the whole index.
func (x *Index) Remove(ctx context.Context, session int64) {
	if !x.exists() {
		return
	}
	ctx = context.WithoutCancel(ctx)
	_ = x.use(func(db *sql.DB) error { // A failure removes it.
		return transact(ctx, db, func(w *writer) error {
			_, err := w.remove(ctx, session)
			return err
		})
	})
}

func (x *Index) exists() bool {
	_, err := os.Stat(x.path)
	return !errors.Is(err, fs.ErrNotExist)
}

// errDiscarded is the error of work that the index has failed, and after which it is gone.
var errDiscarded = errors.New("the search index was removed")

// use runs one portion of work. Errors of the store and of a context pass through; any other removes the index.
func (x *Index) use(work func(*sql.DB) error) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.closed {
		return api.CodeShuttingDown.Errorf("the harness has stopped; try again shortly")
	}
	err := x.connect()
	if err == nil {
		err = work(x.db)
	}
	_, isOfStore := errors.AsType[*api.Error](err)
	isOfContext := errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
	if err == nil || isOfStore || isOfContext || errors.Is(err, errDiscarded) {
		return err
	}
	x.discard(err)
	return errDiscarded
}

func (x *Index) discard(cause error) {
	x.log.Warn("the search index is removed, and the next search builds it again", "cause", cause)
	x.disconnect()
	x.current = nil
	x.discards++
	for _, path := range []string{x.path, x.path + "-journal"} {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			x.log.Error("the search index cannot be removed", "error", err)
		}
	}
}

func (x *Index) connect() (err error) {
	if x.db != nil {
		return nil
	}
	if err := store.CreatePrivately(x.path); err != nil {
		return err
	}
	settings := url.Values{"_pragma": {"auto_vacuum(FULL)", "secure_delete(ON)", "temp_store(MEMORY)"}}
	x.db, err = sql.Open("sqlite", (&url.URL{Scheme: "file", Path: x.path, RawQuery: settings.Encode()}).String())
	if err != nil {
		return err
	}
	x.db.SetMaxOpenConns(1)
	x.db.SetConnMaxIdleTime(idleTime)
	ctx := context.Background()
	var found string
	err = x.db.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&found)
	switch {
	case err != nil || found == format:
		return err
	case found != "0":
		return errOtherFormat
	default:
		_, err = x.db.ExecContext(ctx, `BEGIN;`+schema+`; COMMIT`)
		return err
	}
}

func (x *Index) disconnect() {
	if x.db != nil {
		_ = x.db.Close() // All that it wrote is committed.
		x.db = nil
	}
}
