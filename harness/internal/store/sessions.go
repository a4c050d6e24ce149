package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
)

// Session is a stored session. It is Busy if it has a durable turn that has not ended.
type Session struct {
	api.Session
	// Number orders sessions by creation, and is never reused.
	Number int64
	// LastSeq is that of the newest event.
	LastSeq int64
	// OpenSeq is that of the event which started a turn that has not ended, or zero.
	OpenSeq int64
	// ContextSeq is that of the oldest event which the model still sees in full.
	ContextSeq int64
	// DurableSeq is OpenSeq as the last durable turn left it. So they differ if the open turn is not durable, or if an
	// older harness has ended a durable one.
	DurableSeq int64
	// IndexedSeq is that of the newest event up to which all turns have their rows.
	IndexedSeq int64
}

const sessionColumns = `number, id, owner, title, model, plan_mode, created_ms, updated_ms, last_seq, open_seq,
	context_seq, durable_seq, indexed_seq,
	coalesce((SELECT state FROM ` + unfinishedTurns + ` AND session = sessions.number ORDER BY number LIMIT 1), '')`

const hasUnfinishedTurn = `EXISTS (SELECT 1 FROM ` + unfinishedTurns + ` AND session = sessions.number)`

const selectSession = `SELECT ` + sessionColumns + ` FROM sessions WHERE id = ? AND NOT ` + isTombstone

func scanSession(scan scanFunc) (Session, error) {
	var s Session
	var created, updated int64
	err := scan(&s.Number, &s.ID, &s.Owner, &s.Title, &s.Model, &s.PlanMode, &created, &updated,
		&s.LastSeq, &s.OpenSeq, &s.ContextSeq, &s.DurableSeq, &s.IndexedSeq, &s.State)
	s.Busy = s.State != ""
	s.CreatedAt, s.UpdatedAt = time.UnixMilli(created).UTC(), time.UnixMilli(updated).UTC()
	return s, err
}

// NoSuchSession is the error for a session that does not exist.
func NoSuchSession() error { return api.CodeNotFound.Errorf("there is no such session") }

// CreateSession adds a session.
func (s *Store) CreateSession(ctx context.Context, id, owner string, settings api.SessionSettings) (Session, error) {
	return s.writeSession(ctx, `INSERT INTO sessions (id, title, model, plan_mode, created_ms, updated_ms, owner)
		VALUES (?1, coalesce(?2, ''), coalesce(?3, ''), coalesce(?4, 0), ?5, ?5, ?6) RETURNING `+sessionColumns,
		id, settings.Title, settings.Model, settings.PlanMode, time.Now().UnixMilli(), owner)
}

// UpdateSession changes the settings that are not nil.
func (s *Store) UpdateSession(ctx context.Context, id string, settings api.SessionSettings) (Session, error) {
	return s.writeSession(ctx, `UPDATE sessions SET title = coalesce(?2, title), model = coalesce(?3, model),
		plan_mode = coalesce(?4, plan_mode), updated_ms = ?5 WHERE id = ?1 RETURNING `+sessionColumns,
		id, settings.Title, settings.Model, settings.PlanMode, time.Now().UnixMilli())
}

func (s *Store) writeSession(ctx context.Context, query string, args ...any) (session Session, err error) {
	err = s.write(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		session, err = scanSession(tx.QueryRowContext(ctx, query, args...).Scan)
		return err
	})
	s.changes.note(session.Number)
	return session, err
}

// Session returns one session.
func (s *Store) Session(ctx context.Context, id string) (Session, error) {
	session, err := scanSession(s.prepared.selectSession.QueryRowContext(context.WithoutCancel(ctx), id).Scan)
	return session, s.classify(err)
}

// Sessions returns at most limit sessions whose number is below before, newest first. An empty owner stands for all.
func (s *Store) Sessions(ctx context.Context, owner string, before int64, limit int) ([]Session, error) {
	const (
		from = `SELECT ` + sessionColumns + ` FROM sessions WHERE `
		page = `number < ? AND NOT ` + isTombstone + ` ORDER BY number DESC LIMIT ?`
	)
	if owner == "" {
		return query(ctx, s, scanSession, from+page, before, limit)
	}
	return query(ctx, s, scanSession, from+`owner = ? AND `+page, owner, before, limit)
}

// Use is a place in the order of use. Sessions that last changed in the same millisecond are ordered by Number.
type Use struct{ UpdatedMS, Number int64 }

// RecentSessions is [Store.Sessions] with the most recently used first.
func (s *Store) RecentSessions(ctx context.Context, owner string, before Use, limit int) ([]Session, error) {
	const (
		from = `SELECT ` + sessionColumns + ` FROM sessions WHERE `
		page = `(updated_ms, number) < (?, ?) AND NOT ` + isTombstone + ` ORDER BY updated_ms DESC, number DESC LIMIT ?`
	)
	if owner == "" {
		return query(ctx, s, scanSession, from+page, before.UpdatedMS, before.Number, limit)
	}
	return query(ctx, s, scanSession, from+`owner = ? AND `+page, owner, before.UpdatedMS, before.Number, limit)
}

// UnsettledSessions returns those whose OpenSeq is not their DurableSeq.
func (s *Store) UnsettledSessions(ctx context.Context) ([]Session, error) {
	return query(ctx, s, scanSession, `SELECT `+sessionColumns+` FROM sessions WHERE open_seq != durable_seq`)
}

// IdleSessions returns at most limit sessions whose number is above after, that are not Busy and have not changed since
// that time.
func (s *Store) IdleSessions(ctx context.Context, since time.Time, after int64, limit int) ([]Session, error) {
	return query(ctx, s, scanSession, `SELECT `+sessionColumns+` FROM sessions
		WHERE number > ? AND updated_ms < ? AND NOT `+isTombstone+` AND NOT `+hasUnfinishedTurn+`
		ORDER BY number LIMIT ?`, after, since.UnixMilli(), limit)
}
