package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/oharness/oharness-operator/harness/api"
)

// titleLength is how many characters of its first prompt an untitled session takes as its title.
const titleLength = 80

const (
	insertEvent    = `INSERT INTO events (session, seq, record) VALUES (?, ?, ?)`
	advanceSession = `UPDATE sessions SET last_seq = ?, updated_ms = ?, open_seq = coalesce(?, open_seq),
		context_seq = coalesce(?, context_seq), title = iif(title = '', substr(?, 1, ?), title) WHERE number = ?`
)

// Record is a stored event, with what only the engine needs of it.
type Record struct {
	api.Event
	// Seq counts a session's events from 1.
	Seq int64 `json:"-"`
	// Native, in a message, is what the provider wants back.
	Native json.RawMessage `json:"native,omitempty"`
	// KeepSeq, in a compaction, is the Seq from which messages are kept beside the summary.
	KeepSeq int64 `json:"keepSeq,omitempty"`
}

// Append adds records, all or none, and keeps the session's row in step with them. Their Seqs follow its LastSeq.
func (s *Store) Append(ctx context.Context, session int64, records []Record) error {
	var title string
	var openSeq, contextSeq sql.Null[int64]
	encoded := make([]string, len(records))
	for i, record := range records {
		switch {
		case record.Type == api.EventTurnStarted:
			title, openSeq = firstLine(record.Text), sql.Null[int64]{V: record.Seq, Valid: true}
		case record.Type == api.EventTurnEnded:
			openSeq = sql.Null[int64]{Valid: true}
		case record.Type == api.EventCompacted && record.ParentCallID == "":
			contextSeq = sql.Null[int64]{V: record.KeepSeq, Valid: true}
		}
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false) // A call's input goes back to the model as the model wrote it.
		if err := encoder.Encode(record); err != nil {
			return s.explain(err)
		}
		encoded[i] = text.String()
	}
	last := records[len(records)-1]
	return s.writeBatched(ctx, func(ctx context.Context, tx *sql.Tx) error {
		for i, record := range records {
			if _, err := tx.StmtContext(ctx, s.insertEvent).ExecContext(ctx, session, record.Seq, encoded[i]); err != nil {
				return err
			}
		}
		_, err := tx.StmtContext(ctx, s.advanceSession).ExecContext(ctx, last.Seq, last.Time.UnixMilli(), openSeq, contextSeq, title, titleLength, session)
		return err
	})
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return strings.TrimSpace(line)
}

// Records returns the records from one Seq to another, both included.
func (s *Store) Records(ctx context.Context, session, from, to int64) ([]Record, error) {
	return query(ctx, s, scanRecord,
		`SELECT seq, record FROM events WHERE session = ? AND seq BETWEEN ? AND ? ORDER BY seq`, session, from, to)
}

// FirstRecords is [Store.Records], but ends with the record that reaches a size in bytes.
func (s *Store) FirstRecords(ctx context.Context, session, from, to int64, size int) ([]Record, error) {
	return query(ctx, s, scanRecord, `SELECT seq, record FROM events WHERE session = ?1 AND seq BETWEEN ?2 AND (
		SELECT max(seq) FROM (
			SELECT seq, sum(octet_length(record)) OVER (ORDER BY seq) - octet_length(record) AS earlier
			FROM events WHERE session = ?1 AND seq BETWEEN ?2 AND ?3
		) WHERE earlier < ?4) ORDER BY seq`, session, from, to, size)
}

func scanRecord(scan func(...any) error) (Record, error) {
	var record Record
	var data sql.RawBytes
	if err := scan(&record.Seq, &data); err != nil {
		return record, err
	}
	err := json.Unmarshal(data, &record)
	record.ID = strconv.FormatInt(record.Seq, 10)
	return record, err
}
