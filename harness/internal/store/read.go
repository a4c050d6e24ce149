package store

import (
	"context"
	"database/sql"
)

// portionEvents is how many events of a session a long read takes at once.
const portionEvents = 200

// scanFunc reads the columns of one row.
type scanFunc = func(...any) error

// query returns all rows of a read.
func query[T any](
	ctx context.Context, s *Store, scan func(scanFunc) (T, error), text string, args ...any,
) ([]T, error) {
	rows, err := s.reader.QueryContext(ctx, text, args...)
	if err != nil {
		return nil, s.classify(err)
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		one, err := scan(rows.Scan)
		if err != nil {
			return nil, s.classify(err)
		}
		all = append(all, one)
	}
	return all, s.classify(rows.Err())
}

// Records returns the records from one Seq to another, both included. All of them must exist.
func (s *Store) Records(ctx context.Context, session, from, to int64) ([]Record, error) {
	scanRecord := func(scan scanFunc) (Record, error) {
		var seq int64
		var data sql.RawBytes
		if err := scan(&seq, &data); err != nil {
			return Record{}, err
		}
		return decodeRecord(session, seq, data)
	}
	records, err := query(ctx, s, scanRecord,
		`SELECT seq, record FROM events WHERE session = ? AND seq BETWEEN ? AND ? ORDER BY seq`, session, from, to)
	if err == nil && int64(len(records)) < to-from+1 {
		return nil, s.missingEvent(ctx, session, from)
	}
	return records, err
}

// Record returns one record, which must exist.
func (s *Store) Record(ctx context.Context, session, seq int64) (Record, error) {
	records, err := s.Records(ctx, session, seq, seq)
	if err != nil {
		return Record{}, err
	}
	return records[0], nil
}

// These conditions spare the decoding of most other records. One that merely quotes the words passes them too.
const (
	endsTurn        = `instr(record, '"type":"turn_ended"')`
	hasUsage        = `instr(record, '"usage":')`
	isPromptOrReply = `(instr(record, '"type":"turn_started"') OR instr(record, '"type":"message"'))`
)

// eachRecord visits the records above one Seq and up to another that meet a condition, and passes over damaged ones. It
// reads in portions, since a long read would keep a deletion from emptying the write-ahead log.
func (s *Store) eachRecord(
	ctx context.Context, session, after, upTo int64, condition string, visit func(Record),
) error {
	scanRecord := func(scan scanFunc) (struct{}, error) {
		var seq int64
		var data sql.RawBytes
		if err := scan(&seq, &data); err != nil {
			return struct{}{}, err
		}
		record, damage := decodeRecord(session, seq, data)
		if s.classify(damage) == nil {
			visit(record)
		}
		return struct{}{}, nil
	}
	for ; after < upTo; after += portionEvents {
		_, err := query(ctx, s, scanRecord, `SELECT seq, record FROM events
			WHERE session = ? AND seq > ? AND seq <= ? AND `+condition+` ORDER BY seq`,
			session, after, min(after+portionEvents, upTo))
		if err != nil {
			return err
		}
	}
	return nil
}
