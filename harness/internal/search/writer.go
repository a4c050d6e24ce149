package search

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"

	"github.com/oharness/oharness-operator/harness/internal/store"
)

// ranksPerMS is how many sessions can have had their last use in the same millisecond.
const ranksPerMS = 1 << 12

// document is what the index has of a session. FTS5 keeps no copy of a row, and needs its tokens again to wipe it.
type document struct {
	// rank is the rowid of the tokens.
	rank        int64
	owner       string
	title, text packedPlaces
}

func (d document) tokens() string {
	return string(d.text.appendTokens(d.title.appendTokens([]byte(d.owner))))
}

// ownerToken is longer than the token of any term.
func ownerToken(owner string) string {
	digest := sha256.Sum256([]byte(owner))
	return hex.EncodeToString(digest[:12])
}

// writer changes the index in one transaction.
type writer struct{ tx *sql.Tx }

func transact(ctx context.Context, db *sql.DB, work func(*writer) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := work(&writer{tx}); err != nil {
		_ = tx.Rollback() // The first error is the cause.
		return err
	}
	return tx.Commit()
}

// remove returns what the index had of the session, which may be nothing.
func (w *writer) remove(ctx context.Context, session int64) (old document, err error) {
	row := w.tx.QueryRowContext(ctx, `SELECT rank, owner, title, text FROM documents WHERE session = ?`, session)
	err = row.Scan(&old.rank, &old.owner, (*[]byte)(&old.title), (*[]byte)(&old.text))
	if errors.Is(err, sql.ErrNoRows) {
		return old, nil
	}
	if err != nil {
		return old, err
	}
	_, err = w.tx.ExecContext(ctx, `INSERT INTO tokens (tokens, rowid, list) VALUES ('delete', ?, ?)`,
		old.rank, old.tokens())
	if err != nil {
		return old, err
	}
	_, err = w.tx.ExecContext(ctx, `DELETE FROM documents WHERE session = ?1; DELETE FROM versions WHERE session = ?1`,
		session)
	return old, err
}

func (w *writer) add(ctx context.Context, session store.Version, d document) error {
	first := session.UpdatedMS * ranksPerMS
	row := w.tx.QueryRowContext(ctx, `SELECT coalesce(max(rank) + 1, ?1) FROM documents WHERE rank >= ?1 AND rank < ?2`,
		first, first+ranksPerMS)
	if err := row.Scan(&d.rank); err != nil {
		return err
	}
	_, err := w.tx.ExecContext(ctx, `INSERT INTO documents VALUES (?, ?, ?, ?, ?)`,
		session.Number, d.rank, d.owner, []byte(d.title), []byte(d.text))
	if err != nil {
		return err
	}
	v := versionOf(session)
	_, err = w.tx.ExecContext(ctx, `INSERT INTO versions VALUES (?, ?, ?, ?, ?)`,
		session.Number, v.createdMS, v.updatedMS, v.seq, v.title)
	if err != nil {
		return err
	}
	_, err = w.tx.ExecContext(ctx, `INSERT INTO tokens (rowid, list) VALUES (?, ?)`, d.rank, d.tokens())
	return err
}
