package store

import (
	"context"
	"database/sql"
	"errors"
)

// statements run in every turn, where parsing them anew would cost as much as the sync does.
type statements struct {
	insertEvent, advanceSession, advanceDurably, startTurn, endTurn *sql.Stmt
	insertTemporary, addSpend, selectSession, selectTurn            *sql.Stmt
}

func (s *Store) prepareStatements(ctx context.Context) error {
	var errs []error
	prepare := func(db *sql.DB, text string) *sql.Stmt {
		statement, err := db.PrepareContext(ctx, text)
		errs = append(errs, err)
		return statement
	}
	s.prepared = statements{
		insertEvent:     prepare(s.writer, insertEvent),
		advanceSession:  prepare(s.writer, advanceSession),
		advanceDurably:  prepare(s.writer, advanceDurably),
		startTurn:       prepare(s.writer, startTurn),
		endTurn:         prepare(s.writer, endTurn),
		insertTemporary: prepare(s.writer, insertTemporary),
		addSpend:        prepare(s.writer, addSpend),
		selectSession:   prepare(s.reader, selectSession),
		selectTurn:      prepare(s.reader, selectTurn),
	}
	return errors.Join(errs...)
}
