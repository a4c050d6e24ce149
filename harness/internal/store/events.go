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
	// Omitted, in a message, is what had to be left out of the conversation before the provider answered. It stays out.
	Omitted Omission `json:"omitted,omitempty"`
}

// Omission is a part of a conversation that the model is no longer shown.
type Omission string

// The omissions.
const (
	OmitNothing Omission = ""
	// OmitNative is the native data of all earlier messages.
	OmitNative Omission = "native"
	// OmitRejected is that, and the newest prompt or results of each turn that was rejected since the last message.
	OmitRejected Omission = "rejected"
)

// Append adds records, all or none, and keeps the session's row in step with them. Their Seqs follow its LastSeq.
// It returns the size of each as it is stored.
func (s *Store) Append(ctx context.Context, session int64, records []Record) ([]int, error) {
	var title string
	var openSeq, contextSeq sql.Null[int64]
	encoded := make([]string, len(records))
	sizes := make([]int, len(records))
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
			return nil, s.classify(err)
		}
		encoded[i] = text.String()
		sizes[i] = text.Len()
	}
	last := records[len(records)-1]
	return sizes, s.writeBatched(ctx, func(ctx context.Context, tx *sql.Tx) error {
		for i, record := range records {
			_, err := tx.StmtContext(ctx, s.insertEvent).ExecContext(ctx, session, record.Seq, encoded[i])
			if err != nil {
				return err
			}
		}
		_, err := tx.StmtContext(ctx, s.advanceSession).
			ExecContext(ctx, last.Seq, last.Time.UnixMilli(), openSeq, contextSeq, title, titleLength, session)
		return err
	})
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return strings.TrimSpace(line)
}

// Records returns the records from one Seq to another, both included. All of them must exist.
func (s *Store) Records(ctx context.Context, session, from, to int64) ([]Record, error) {
	scanRecord := func(scan func(...any) error) (Record, error) {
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

func decodeRecord(session, seq int64, data []byte) (Record, error) {
	record := Record{Seq: seq}
	if json.Unmarshal(data, &record) != nil || !record.whole() { // The error is dropped, since it quotes the text.
		return Record{}, &damagedEvent{session: session, seq: seq, fault: "cannot be decoded"}
	}
	record.ID = strconv.FormatInt(seq, 10)
	return record, nil
}

// whole reports whether the record has the parts that readers count on.
func (r Record) whole() bool {
	switch r.Type {
	case api.EventInteractionOpened, api.EventInteractionClosed:
		return r.Interaction != nil
	case api.EventTurnEnded:
		return r.Turn != nil
	default:
		return r.Type != ""
	}
}
