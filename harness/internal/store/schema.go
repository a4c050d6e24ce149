package store

import (
	"context"
	"database/sql"
	"fmt"
)

// migrations[i] takes the schema from version i to version i+1. A released one never changes, and a new one only adds
// tables, indexes and columns with defaults: after a rollback, an older harness must open what a newer one wrote.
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
