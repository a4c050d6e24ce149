package store

import (
	"context"
	"database/sql"

	"github.com/oharness/oharness-operator/harness/api"
)

// PageSize bounds a page of events, in bytes as they are stored.
type PageSize struct {
	// Listed ends the page with the event that reaches it.
	Listed int
	// Loaded does the same for the events that are decoded. One that is larger by itself is never decoded.
	Loaded int
}

// Row is an event of a page.
type Row struct {
	Seq  int64
	Size int
	// Event is nil when it was not decoded.
	Event *api.Event
}

// Page lists the events from one Seq to at most another. It ends before an event that is damaged, which is an error
// only when it is the first. So a page is never empty, and all that can be read is.
func (s *Store) Page(ctx context.Context, session, from, to int64, size PageSize) ([]Row, error) {
	rows, err := s.readPage(ctx, session, from, to, size)
	err = s.classify(err)
	switch {
	case len(rows) > 0:
		return rows, nil
	case err != nil:
		return nil, err
	default:
		return nil, s.missingEvent(ctx, session, from)
	}
}

func (s *Store) readPage(ctx context.Context, session, from, to int64, size PageSize) ([]Row, error) {
	rows, err := s.reader.QueryContext(ctx, `
		SELECT seq, octet_length(record), iif(octet_length(record) > ?, NULL, record)
		FROM events WHERE session = ? AND seq BETWEEN ? AND ? ORDER BY seq`, size.Loaded, session, from, to)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var page []Row
	for listed := 0; listed < size.Listed && rows.Next(); {
		var row Row
		var data sql.RawBytes
		err := rows.Scan(&row.Seq, &row.Size, &data)
		if err != nil || row.Seq != from+int64(len(page)) {
			return page, err
		}
		if row.Size <= size.Loaded && listed < size.Loaded {
			record, err := decodeRecord(session, row.Seq, data)
			if err != nil {
				return page, err
			}
			row.Event = new(record.Event)
		}
		page = append(page, row)
		listed += row.Size
	}
	return page, rows.Err()
}
