package store

import (
	"context"
	"database/sql"

	sqlite3 "modernc.org/sqlite/lib"
)

// A session is deleted in portions, since each page that is wiped passes through the write-ahead log, which a full
// volume keeps small. The first portion makes its row a tombstone, so that a crash leaves no half of a session.
const (
	portionBytes = 512 << 10
	// isTombstone is a range, and so uses the index of ids. No session's id has a colon.
	isTombstone   = `(id > 'deleted:' AND id < 'deleted;')`
	makeTombstone = `UPDATE sessions SET id = 'deleted:' || number, title = '',
		last_seq = 0, open_seq = 0, context_seq = 0, durable_seq = 0, indexed_seq = 0 WHERE number = ?`
	deleteEvents = `DELETE FROM events WHERE rowid IN (
		SELECT id FROM (
			SELECT id, sum(size) OVER (ORDER BY seq DESC) - size AS later FROM (
				SELECT rowid AS id, seq, octet_length(record) AS size
				FROM events WHERE session = ?1 ORDER BY seq DESC LIMIT 500)
		) WHERE later < ?2)`
	deleteQuestions = `DELETE FROM questions WHERE session = ?`
	// deleteTurns takes a portion, as deleteEvents does, by the size of the queued prompts.
	deleteTurns = `DELETE FROM turns WHERE number IN (
		SELECT number FROM (
			SELECT number, sum(size) OVER (ORDER BY id) - size AS earlier FROM (
				SELECT number, id, octet_length(prompt) AS size FROM turns WHERE session = ?1 ORDER BY id LIMIT 100)
		) WHERE earlier < ?2)`
	deleteIfEmpty = `DELETE FROM sessions WHERE number = ?1
		AND NOT EXISTS (SELECT 1 FROM events WHERE session = ?1)
		AND NOT EXISTS (SELECT 1 FROM attachments WHERE session = ?1)
		AND NOT EXISTS (SELECT 1 FROM turns WHERE session = ?1)`
)

// DeleteSession removes a session, wipes its text from the files, and gives its space back. It works on a full volume.
func (s *Store) DeleteSession(ctx context.Context, number int64) error {
	ctx = context.WithoutCancel(ctx)
	for gone := false; !gone; {
		err := s.withSpace(ctx, func(conn *sql.Conn) error {
			return transact(ctx, conn, func(ctx context.Context, tx *sql.Tx) (err error) {
				gone, err = deleteSome(ctx, tx, number)
				return err
			})
		})
		if err != nil {
			return s.classify(err)
		}
	}
	s.health.noteSessionDamaged(number, false)
	s.health.noteWrite(nil)
	err := s.wipeCopies(ctx)
	s.refillReserve()
	return s.classify(err)
}

func deleteSome(ctx context.Context, tx *sql.Tx, number int64) (gone bool, err error) {
	marked, err := changedRows(tx.ExecContext(ctx, makeTombstone, number))
	if err != nil || marked == 0 {
		return true, err
	}
	if _, err := tx.ExecContext(ctx, deleteQuestions, number); err != nil {
		return false, err
	}
	for _, portion := range []string{deleteTurns, deleteEvents} {
		if _, err := tx.ExecContext(ctx, portion, number, portionBytes); err != nil {
			return false, err
		}
	}
	if _, err := tx.ExecContext(ctx, deleteParts, number, portionBytes/partBytes); err != nil {
		return false, err
	}
	deleted, err := changedRows(tx.ExecContext(ctx, deleteIfEmpty, number))
	return deleted > 0, err
}

func changedRows(result sql.Result, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// withSpace runs a write, and if the volume is full runs it again in the space of the reserve. It holds the writer
// meanwhile, so that no turn takes that space.
func (s *Store) withSpace(ctx context.Context, write func(*sql.Conn) error) error {
	conn, err := s.writer.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	err = write(conn)
	if resultCode(err) != sqlite3.SQLITE_FULL {
		return err
	}
	s.reserve.release()
	defer s.refillReserve()
	if err := emptyLog(ctx, conn); err != nil {
		return err
	}
	if err := write(conn); err != nil {
		return err
	}
	return emptyLog(ctx, conn)
}

// emptyLog moves the write-ahead log into the database, and cuts both files to size.
func emptyLog(ctx context.Context, conn *sql.Conn) error {
	_, err := conn.ExecContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`)
	return err
}

// finishDeletions goes on with those that a crash or a failed write cut short.
func (s *Store) finishDeletions(ctx context.Context) {
	// A failure is logged, and the next start tries again.
	tombstones, _ := query(ctx, s, scanSession, `SELECT `+sessionColumns+` FROM sessions WHERE `+isTombstone)
	for _, tombstone := range tombstones {
		_ = s.DeleteSession(ctx, tombstone.Number)
	}
}
