package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"strings"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/attachment"
	"github.com/oharness/oharness-operator/harness/internal/traceparent"
)

// titleLength is how many characters of its first prompt an untitled session takes as its title.
const titleLength = 80

const (
	insertEvent = `INSERT INTO events (session, seq, record) VALUES (?, ?, ?)`

	sessionAdvance = `last_seq = ?1, updated_ms = ?2, open_seq = coalesce(?3, open_seq),
		charged_seq = iif(charged_seq = last_seq, ?1, charged_seq),
		context_seq = coalesce(?4, context_seq), title = iif(title = '', substr(?5, 1, ?6), title) WHERE number = ?7`
	advanceSession = `UPDATE sessions SET ` + sessionAdvance
	// advanceDurably keeps the session marked as indexed, since a durable turn maintains its own rows.
	advanceDurably = `UPDATE sessions SET durable_seq = coalesce(?3, durable_seq),
		indexed_seq = iif(indexed_seq = last_seq, ?1, indexed_seq), ` + sessionAdvance
)

// Record is an event of a session's log.
type Record struct {
	api.Event
	// Seq counts a session's events from 1.
	Seq int64
	Details
	// files are set by [Record.Attach], and not in a record that was read.
	files []attachment.File
}

// Details is what is stored with an event for the engine alone.
type Details struct {
	// Owner and Interactive, at the start of a turn, say who asked for it and whether a person attends it.
	Owner       string `json:"owner,omitempty"`
	Interactive bool   `json:"interactive,omitempty"`
	// OutputSchema, at the start of a turn, is what its answer must fit.
	OutputSchema string `json:"outputSchema,omitempty"`
	// AttachedText, at the start of a turn, is what the model reads of its attachments.
	AttachedText string `json:"attachedText,omitempty"`
	// TraceParent, at the start of a turn, is the span of its caller.
	TraceParent traceparent.Parent `json:"traceParent,omitzero"`
	// Spent is what the times of the records cannot tell of the time before this one.
	Spent Spent `json:"spent,omitzero"`
	// TakenUp says that no process worked on the turn between the record before and this one.
	TakenUp bool `json:"takenUp,omitempty"`
	// Refused, in a call's result, says that it counts among the turn's refused calls.
	Refused bool `json:"refused,omitempty"`
	// Native, in a message, is what the provider wants back.
	Native json.RawMessage `json:"native,omitempty"`
	// Malformed, in a message, has the ids of the calls whose input was no JSON object.
	Malformed []string `json:"malformed,omitempty"`
	// ActsFor, in a message with a call that may change something, is the fingerprint of the turn's request.
	ActsFor string `json:"actsFor,omitempty"`
	// Omitted, in a message, is what had to be left out of the conversation before the provider answered. It stays out.
	Omitted Omission `json:"omitted,omitempty"`
	// Charges are the spend of the model calls that have ended since the turn's last record.
	Charges []Charge `json:"charges,omitempty"`
	// KeepSeq, in a compaction, is the Seq from which messages are kept beside the summary.
	KeepSeq int64 `json:"keepSeq,omitempty"`
	// Rule and Plugin, in a request for approval, are the rule that asks and the plugin whose tool it is.
	Rule   string `json:"rule,omitempty"`
	Plugin string `json:"plugin,omitempty"`
}

// Spent is time that a turn has spent.
type Spent struct {
	Queued time.Duration `json:"queuedNs,omitempty"`
	Model  time.Duration `json:"modelNs,omitempty"`
	Retry  time.Duration `json:"retryNs,omitempty"`
}

// Request returns what the turn that this record starts was accepted with.
func (r Record) Request() api.TurnRequest {
	return api.TurnRequest{
		Text: r.Text, Interactive: r.Interactive, OutputSchema: api.JSON(r.OutputSchema), Principal: r.Owner,
	}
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
	// OmitNewImages is the native data, and the images that no provider has answered, except the prompt's.
	OmitNewImages Omission = "new_images"
	// OmitImages is that, and all earlier images.
	OmitImages Omission = "images"
)

// Commit is records that are stored together or not at all. Their Seqs follow the session's LastSeq.
type Commit struct {
	Session int64
	Records []Record
	// Durable says that they belong to a durable turn, whose row and questions are kept in step with them.
	Durable bool
}

// Append stores a commit, and keeps the session's row in step. It returns the size of each record as it is stored.
func (s *Store) Append(ctx context.Context, commit Commit) ([]int, error) {
	encoded, err := encodeRecords(commit.Records)
	if err != nil {
		return nil, s.classify(err)
	}
	sizes := make([]int, len(encoded))
	for i, text := range encoded {
		sizes[i] = len(text)
	}
	defer s.changes.note(commit.Session)
	return sizes, s.writeBatched(ctx, func(ctx context.Context, tx *sql.Tx) error {
		insert := tx.StmtContext(ctx, s.prepared.insertEvent)
		for i, record := range commit.Records {
			_, err := insert.ExecContext(ctx, commit.Session, record.Seq, encoded[i])
			if err == nil {
				err = insertFiles(ctx, tx, commit.Session, record.files)
			}
			if err == nil && commit.Durable {
				err = s.trackTurn(ctx, tx, commit.Session, record)
			}
			if err == nil {
				err = s.addCharges(ctx, tx, commit.Session, record.Charges)
			}
			if err == nil && record.ActsFor != "" {
				err = markActed(ctx, tx, record.ActsFor, commit.Session)
			}
			if err != nil {
				return err
			}
		}
		return s.advanceSession(ctx, tx, commit)
	})
}

func (s *Store) advanceSession(ctx context.Context, tx *sql.Tx, commit Commit) error {
	var title string
	var openSeq, contextSeq sql.Null[int64]
	for _, record := range commit.Records {
		switch {
		case record.Type == api.EventTurnStarted:
			title = firstLine(record.Text)
			openSeq = sql.Null[int64]{V: record.Seq, Valid: true}
		case record.Type == api.EventTurnEnded:
			openSeq = sql.Null[int64]{Valid: true}
		case record.Type == api.EventCompacted && record.ParentCallID == "":
			contextSeq = sql.Null[int64]{V: record.KeepSeq, Valid: true}
		}
	}
	statement := s.prepared.advanceSession
	if commit.Durable {
		statement = s.prepared.advanceDurably
	}
	last := commit.Records[len(commit.Records)-1]
	_, err := tx.StmtContext(ctx, statement).ExecContext(ctx,
		last.Seq, last.Time.UnixMilli(), openSeq, contextSeq, title, titleLength, commit.Session)
	return err
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return strings.TrimSpace(line)
}
