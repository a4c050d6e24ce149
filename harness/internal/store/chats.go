package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
)

const (
	insertTemporary = `INSERT INTO sessions (id, owner, created_ms, updated_ms, last_seq, is_temporary)
		VALUES (?1, ?2, ?3, ?3, ?4, 1)`
	markActed = `UPDATE sessions SET acted_for = ? WHERE number = ?`
)

// CreateTemporarySession adds a session whose log begins with these records, which are whole turns.
func (s *Store) CreateTemporarySession(ctx context.Context, id, owner string, log []Record) (Session, error) {
	encoded := make([]string, len(log))
	for i, record := range log {
		text, err := encodeRecord(record)
		if err != nil {
			return Session{}, s.classify(err)
		}
		encoded[i] = text
	}
	now := time.Now().UTC().Truncate(time.Millisecond)
	session := Session{
		Session: api.Session{ID: id, Owner: owner, CreatedAt: now, UpdatedAt: now},
		LastSeq: int64(len(log)),
	}
	err := s.writeBatched(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		session.Number, err = s.insertTemporary(ctx, tx, session, encoded)
		return err
	})
	return session, err
}

func (s *Store) insertTemporary(ctx context.Context, tx *sql.Tx, session Session, log []string) (int64, error) {
	insert := tx.StmtContext(ctx, s.prepared.insertTemporary)
	result, err := insert.ExecContext(ctx, session.ID, session.Owner, session.CreatedAt.UnixMilli(), session.LastSeq)
	if err != nil {
		return 0, err
	}
	number, err := result.LastInsertId()
	if err != nil {
		return 0, err
	}
	insert = tx.StmtContext(ctx, s.prepared.insertEvent)
	for i, record := range log {
		if _, err := insert.ExecContext(ctx, number, i+1, record); err != nil {
			return 0, err
		}
	}
	return number, nil
}

// TemporarySessions returns at most limit of them whose number is above after, oldest first.
func (s *Store) TemporarySessions(ctx context.Context, after int64, limit int) ([]Session, error) {
	return query(ctx, s, scanSession, `SELECT `+sessionColumns+` FROM sessions
		WHERE is_temporary = 1 AND number > ? AND NOT `+isTombstone+` ORDER BY number LIMIT ?`, after, limit)
}

// SessionThatActed returns the id of the newest session that has changed since that time, and whose last record with
// an ActsFor has that fingerprint. It is empty if there is none.
func (s *Store) SessionThatActed(ctx context.Context, fingerprint string, since time.Time) (string, error) {
	found, err := query(ctx, s, scanSession, `SELECT `+sessionColumns+` FROM sessions
		WHERE acted_for = ? AND updated_ms >= ? AND NOT `+isTombstone+` ORDER BY number DESC LIMIT 1`,
		fingerprint, since.UnixMilli())
	if len(found) == 0 {
		return "", err
	}
	return found[0].ID, nil
}
