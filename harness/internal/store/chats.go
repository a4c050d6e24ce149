package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
)

const insertTemporary = `INSERT INTO sessions (id, owner, created_ms, updated_ms, last_seq, charged_seq, is_temporary)
	VALUES (?1, ?2, ?3, ?3, ?4, ?4, 1)`

// actLife is how long it is kept that a request has acted. That outlasts its session, so a retry is known without it.
const actLife = 24 * time.Hour

// CreateTemporarySession adds a session whose log begins with these records, which are whole turns.
func (s *Store) CreateTemporarySession(ctx context.Context, id, owner string, log []Record) (Session, error) {
	encoded, err := encodeRecords(log)
	if err != nil {
		return Session{}, s.classify(err)
	}
	now := time.Now().UTC().Truncate(time.Millisecond)
	session := Session{
		Session: api.Session{ID: id, Owner: owner, CreatedAt: now, UpdatedAt: now},
		LastSeq: int64(len(log)),
	}
	err = s.writeBatched(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		session.Number, err = s.insertTemporary(ctx, tx, session, encoded)
		for _, record := range log {
			if err == nil {
				err = insertFiles(ctx, tx, session.Number, record.files)
			}
		}
		return err
	})
	s.changes.note(session.Number)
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

// markActed notes that the request with this fingerprint is about to act in the session.
func markActed(ctx context.Context, tx *sql.Tx, fingerprint string, session int64) error {
	now := time.Now()
	if _, err := tx.ExecContext(ctx, `DELETE FROM acts WHERE acted_ms < ?`, now.Add(-actLife).UnixMilli()); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, `INSERT OR REPLACE INTO acts (fingerprint, session_id, acted_ms)
		SELECT ?, id, ? FROM sessions WHERE number = ?`, fingerprint, now.UnixMilli(), session)
	return err
}

// SessionThatActed returns the id of the session in which the request with that fingerprint has last acted, if it has
// done so, or that session has changed, since that time. Otherwise it is empty.
func (s *Store) SessionThatActed(ctx context.Context, fingerprint string, since time.Time) (string, error) {
	scanID := func(scan scanFunc) (id string, err error) {
		err = scan(&id)
		return id, err
	}
	found, err := query(ctx, s, scanID, `SELECT session_id FROM acts LEFT JOIN sessions ON id = session_id
		WHERE fingerprint = ? AND max(acted_ms, coalesce(updated_ms, 0)) >= ?`, fingerprint, since.UnixMilli())
	if len(found) == 0 {
		return "", err
	}
	return found[0], nil
}
