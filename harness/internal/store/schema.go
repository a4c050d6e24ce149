package store

import (
	"context"
	"database/sql"
	"fmt"
)

// migrations[i] takes the schema from version i to version i+1. A released one never changes. A new one only changes
// indexes, and adds tables and columns with defaults: after a rollback, an older harness must open what a newer wrote.
var migrations = []string{`
CREATE TABLE sessions (
	number       INTEGER PRIMARY KEY AUTOINCREMENT,
	id           TEXT    NOT NULL UNIQUE,
	title        TEXT    NOT NULL DEFAULT '',
	model        TEXT    NOT NULL DEFAULT '',
	plan_mode    INTEGER NOT NULL DEFAULT 0,
	created_ms   INTEGER NOT NULL,
	updated_ms   INTEGER NOT NULL,
	last_seq     INTEGER NOT NULL DEFAULT 0,
	open_seq     INTEGER NOT NULL DEFAULT 0,
	context_seq  INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX open_sessions ON sessions (number) WHERE open_seq > 0;
CREATE TABLE events (
	session INTEGER NOT NULL REFERENCES sessions (number) ON DELETE CASCADE,
	seq     INTEGER NOT NULL,
	record  TEXT    NOT NULL,
	PRIMARY KEY (session, seq)
) STRICT;
`, `
ALTER TABLE sessions ADD COLUMN durable_seq INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN indexed_seq INTEGER NOT NULL DEFAULT 0;
DROP INDEX open_sessions;
CREATE INDEX unsettled_sessions ON sessions (number) WHERE open_seq != durable_seq;
CREATE TABLE turns (
	number      INTEGER PRIMARY KEY,
	session     INTEGER NOT NULL REFERENCES sessions (number) ON DELETE CASCADE,
	id          TEXT    NOT NULL,
	state       TEXT    NOT NULL,
	owner       TEXT    NOT NULL,
	digest      BLOB,
	interactive INTEGER NOT NULL DEFAULT 0,
	last_seq    INTEGER NOT NULL DEFAULT 0,
	prompt      TEXT    NOT NULL DEFAULT '',
	UNIQUE (session, id)
) STRICT;
CREATE INDEX unfinished_turns ON turns (state, session) WHERE state IN ('queued', 'running', 'waiting');
CREATE TABLE questions (
	number     INTEGER PRIMARY KEY AUTOINCREMENT,
	id         TEXT    NOT NULL UNIQUE,
	session    INTEGER NOT NULL REFERENCES sessions (number) ON DELETE CASCADE,
	seq        INTEGER NOT NULL,
	created_ms INTEGER NOT NULL
) STRICT;
CREATE INDEX questions_of_session ON questions (session);
`, `
ALTER TABLE sessions ADD COLUMN owner TEXT NOT NULL DEFAULT 'token';
CREATE INDEX sessions_of_owner ON sessions (owner, number);
CREATE TABLE sign_ins (
	number      INTEGER PRIMARY KEY,
	digest      BLOB    UNIQUE,
	state       TEXT    NOT NULL UNIQUE,
	name        TEXT    NOT NULL,
	group_names TEXT    NOT NULL,
	expires_ms  INTEGER NOT NULL
) STRICT;
`, `
ALTER TABLE turns ADD COLUMN output_schema TEXT NOT NULL DEFAULT '';
`, `
ALTER TABLE sessions ADD COLUMN is_temporary INTEGER NOT NULL DEFAULT 0;
CREATE INDEX temporary_sessions ON sessions (number) WHERE is_temporary = 1;
CREATE TABLE acts (
	fingerprint TEXT    PRIMARY KEY,
	session_id  TEXT    NOT NULL,
	acted_ms    INTEGER NOT NULL
) STRICT;
CREATE INDEX acts_by_time ON acts (acted_ms);
`, `
ALTER TABLE sessions ADD COLUMN charged_seq INTEGER NOT NULL DEFAULT 0;
CREATE INDEX uncharged_sessions ON sessions (number) WHERE charged_seq < last_seq;
CREATE TABLE spend (
	number             INTEGER PRIMARY KEY,
	day                TEXT    NOT NULL,
	caller             TEXT    NOT NULL,
	model              TEXT    NOT NULL,
	calls              INTEGER NOT NULL,
	estimated_calls    INTEGER NOT NULL,
	unpriced_calls     INTEGER NOT NULL,
	input_tokens       INTEGER NOT NULL,
	cache_read_tokens  INTEGER NOT NULL,
	cache_write_tokens INTEGER NOT NULL,
	output_tokens      INTEGER NOT NULL,
	reasoning_tokens   INTEGER NOT NULL,
	nano_usd           INTEGER NOT NULL,
	UNIQUE (day, caller, model)
) STRICT;
`, `
ALTER TABLE turns ADD COLUMN attachments TEXT NOT NULL DEFAULT '';
CREATE TABLE attachments (
	session    INTEGER NOT NULL REFERENCES sessions (number) ON DELETE CASCADE,
	id         TEXT    NOT NULL,
	part       INTEGER NOT NULL,
	media_type TEXT    NOT NULL,
	size       INTEGER NOT NULL,
	data       BLOB    NOT NULL,
	PRIMARY KEY (session, id, part)
) STRICT;
`, `
ALTER TABLE turns ADD COLUMN arrival TEXT NOT NULL DEFAULT '';
ALTER TABLE sessions ADD COLUMN totals TEXT NOT NULL DEFAULT '';
CREATE INDEX sessions_by_use ON sessions (updated_ms);
CREATE INDEX sessions_of_owner_by_use ON sessions (owner, updated_ms);
`}

func (s *Store) migrate(ctx context.Context) error {
	var version int
	if err := s.writer.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&version); err != nil {
		return err
	}
	for ; version < len(migrations); version++ {
		err := s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, fmt.Sprintf("%s PRAGMA user_version = %d;", migrations[version], version+1))
			return err
		})
		if err != nil {
			return fmt.Errorf("migrate to version %d: %w", version+1, err)
		}
	}
	return nil
}
