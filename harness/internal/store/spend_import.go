package store

import (
	"cmp"
	"context"
	"database/sql"
)

// An older harness writes messages without charges, and leaves a session's charged_seq behind its last_seq.
const (
	// importSessions is how many sessions share a sync.
	importSessions = 50

	selectUncharged = `SELECT number, model, charged_seq, min(last_seq, charged_seq + ?) FROM sessions
		WHERE charged_seq < last_seq ORDER BY number LIMIT ?`
	markCharged = `UPDATE sessions SET charged_seq = ? WHERE number = ?`
)

// unchargedSpan is the events of a session above one Seq, up to another.
type unchargedSpan struct {
	session     int64
	model       string
	after, upTo int64
	charges     []Charge
}

// ImportSpend adds the spend of the messages and compactions that an older harness has written, each once. A record
// that names no model is given its session's, which may be empty. It must not be called concurrently.
func (s *Store) ImportSpend(ctx context.Context, chargesOf func(Record) []Charge) error {
	scanSpan := func(scan scanFunc) (*unchargedSpan, error) {
		span := &unchargedSpan{}
		return span, scan(&span.session, &span.model, &span.after, &span.upTo)
	}
	for {
		spans, err := query(ctx, s, scanSpan, selectUncharged, portionEvents, importSessions)
		if err != nil || len(spans) == 0 {
			return err
		}
		for _, span := range spans {
			if err := s.readCharges(ctx, span, chargesOf); err != nil {
				return err
			}
		}
		if err := s.storeImported(ctx, spans); err != nil {
			return err
		}
	}
}

// readCharges passes over a damaged event, which would else keep every budget shut.
func (s *Store) readCharges(ctx context.Context, span *unchargedSpan, chargesOf func(Record) []Charge) error {
	return s.eachRecord(ctx, span.session, span.after, span.upTo, hasUsage, func(record Record) {
		if record.Usage != nil && len(record.Charges) == 0 {
			record.Model = cmp.Or(record.Model, span.model)
			span.charges = append(span.charges, chargesOf(record)...)
		}
	})
}

func (s *Store) storeImported(ctx context.Context, spans []*unchargedSpan) error {
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		for _, span := range spans {
			if err := s.addCharges(ctx, tx, span.session, span.charges); err != nil {
				return err
			}
			if _, err := tx.ExecContext(ctx, markCharged, span.upTo, span.session); err != nil {
				return err
			}
		}
		return nil
	})
}
