package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/attachment"
	"github.com/oharness/oharness-operator/harness/internal/traceparent"
)

const (
	// isUnfinished is the condition of the index unfinished_turns, and must be spelt as it is there.
	isUnfinished    = `state IN ('queued', 'running', 'waiting')`
	unfinishedTurns = `turns INDEXED BY unfinished_turns WHERE ` + isUnfinished

	turnColumns = `number, id, state, digest, last_seq`
	selectTurn  = `SELECT ` + turnColumns + ` FROM turns WHERE session = ? AND id = ?`
)

// Turn is the row of a turn. What happened in it is in the session's log.
type Turn struct {
	// Number orders a session's turns by when they were accepted.
	Number int64
	ID     string
	// State is empty for a turn that is not durable and has no end in the log.
	State api.TurnState
	// LastSeq is that of the event which ended it. It is zero for a turn that was cancelled in the queue.
	LastSeq int64

	digest []byte
}

// Repeats reports whether the turn is a durable one that was accepted with this very request.
func (t Turn) Repeats(request api.TurnRequest, files []attachment.File) bool {
	return bytes.Equal(t.digest, digestOf(request, attachment.Infos(files)))
}

// digestOf is stored, so that of a request must never change. A schema or attachments that it lacks add nothing.
func digestOf(request api.TurnRequest, attachments []api.AttachmentInfo) []byte {
	head := append(canonical(request.OutputSchema), encodeAttachments(attachments)...)
	digest := sha256.Sum256(fmt.Appendf(head, "%t %s", request.Interactive, request.Text))
	return digest[:]
}

// canonical gives the same bytes for a schema whatever its spacing and the order of its keys.
func canonical(schema api.JSON) []byte {
	var value any
	if schema == "" || json.Unmarshal([]byte(schema), &value) != nil {
		return []byte(schema)
	}
	text, _ := json.Marshal(value) // It was decoded from JSON.
	return text
}

func scanTurn(scan scanFunc) (Turn, error) {
	var t Turn
	err := scan(&t.Number, &t.ID, &t.State, &t.digest, &t.LastSeq)
	return t, err
}

// Turn looks a turn up by its id.
func (s *Store) Turn(ctx context.Context, session int64, id string) (turn Turn, found bool, err error) {
	turn, err = scanTurn(s.prepared.selectTurn.QueryRowContext(context.WithoutCancel(ctx), session, id).Scan)
	if errors.Is(err, sql.ErrNoRows) {
		return Turn{}, false, nil
	}
	return turn, err == nil, s.classify(err)
}

// Turns returns at most limit turns whose number is above after, oldest first.
func (s *Store) Turns(ctx context.Context, session, after int64, limit int) ([]Turn, error) {
	return query(ctx, s, scanTurn,
		`SELECT `+turnColumns+` FROM turns WHERE session = ? AND number > ? ORDER BY number LIMIT ?`,
		session, after, limit)
}

// UnfinishedTurns is [Store.Turns] for the durable turns that have not ended. Only the first can have started.
func (s *Store) UnfinishedTurns(ctx context.Context, session, after int64, limit int) ([]Turn, error) {
	return query(ctx, s, scanTurn,
		`SELECT `+turnColumns+` FROM `+unfinishedTurns+` AND session = ? AND number > ? ORDER BY number LIMIT ?`,
		session, after, limit)
}

// Outcome returns that of a turn which has a LastSeq.
func (s *Store) Outcome(ctx context.Context, session int64, turn Turn) (api.Turn, error) {
	ended, err := s.Record(ctx, session, turn.LastSeq)
	if err != nil {
		return api.Turn{}, err
	}
	if ended.Turn == nil {
		return api.Turn{}, s.classify(&damagedEvent{session: session, seq: turn.LastSeq, fault: "ends no turn"})
	}
	return *ended.Turn, nil
}

// Arrival is when a queued turn was accepted, and in which trace. It is a part of the format on disk.
type Arrival struct {
	Time        time.Time          `json:"time"`
	TraceParent traceparent.Parent `json:"traceParent,omitzero"`
}

// QueueTurn adds a durable turn that has not started. An untitled session takes its title from it.
func (s *Store) QueueTurn(
	ctx context.Context, session int64, id string, request api.TurnRequest, files []attachment.File, arrival Arrival,
) error {
	arrived, err := json.Marshal(arrival)
	if err != nil {
		return s.classify(err)
	}
	infos := attachment.Infos(files)
	digest := digestOf(request, infos)
	return s.writeBatched(ctx, func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `
			INSERT INTO turns
				(session, id, state, owner, digest, interactive, prompt, output_schema, attachments, arrival)
			VALUES (?, ?, 'queued', ?, ?, ?, ?, ?, ?, ?)`,
			session, id, request.Principal, digest, request.Interactive, request.Text, string(request.OutputSchema),
			encodeAttachments(infos), string(arrived))
		if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `UPDATE sessions SET title = substr(?, 1, ?) WHERE number = ? AND title = ''`,
			firstLine(request.Text), titleLength, session)
		if err != nil {
			return err
		}
		return insertFiles(ctx, tx, session, files)
	})
}

// QueuedRequest returns what a queued turn was accepted with. One that was stored without its arrival arrives now.
func (s *Store) QueuedRequest(ctx context.Context, turn Turn) (api.TurnRequest, Arrival, error) {
	var arrived []byte
	var request api.TurnRequest
	row := s.reader.QueryRowContext(ctx,
		`SELECT prompt, interactive, output_schema, owner, arrival FROM turns WHERE number = ?`, turn.Number)
	err := row.Scan(&request.Text, &request.Interactive, &request.OutputSchema, &request.Principal, &arrived)
	var arrival Arrival
	if json.Unmarshal(arrived, &arrival) != nil {
		arrival = Arrival{Time: time.Now()}
	}
	return request, arrival, s.classify(err)
}

// CancelQueuedTurn ends a turn that has not started. Nothing of it enters the log.
func (s *Store) CancelQueuedTurn(ctx context.Context, turn Turn) error {
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `UPDATE turns
			SET state = 'cancelled', prompt = '', output_schema = '', arrival = '' WHERE number = ?`, turn.Number)
		return err
	})
}

// CountTurns returns how many durable turns of all sessions are queued, running or waiting, as the state says.
func (s *Store) CountTurns(ctx context.Context, state api.TurnState) (int, error) {
	var count int
	err := s.reader.QueryRowContext(ctx, `SELECT count(*) FROM `+unfinishedTurns+` AND state = ?`, state).Scan(&count)
	return count, s.classify(err)
}

// CountQueuedTurnsOf returns how many turns are queued in the sessions of an owner.
func (s *Store) CountQueuedTurnsOf(ctx context.Context, owner string) (int, error) {
	var count int
	err := s.reader.QueryRowContext(ctx, `SELECT count(*) FROM `+unfinishedTurns+` AND state = 'queued'
		AND (SELECT sessions.owner FROM sessions WHERE sessions.number = session) = ?`, owner).Scan(&count)
	return count, s.classify(err)
}

// RunnableSessions returns the sessions with a durable turn that can start or go on, the oldest turn first. They have
// only their ID and Owner.
func (s *Store) RunnableSessions(ctx context.Context) ([]api.Session, error) {
	scanOwned := func(scan scanFunc) (session api.Session, err error) {
		err = scan(&session.ID, &session.Owner)
		return session, err
	}
	return query(ctx, s, scanOwned, `
		SELECT id, owner FROM (
			SELECT session AS ready, min(number) AS oldest FROM `+unfinishedTurns+` AND state IN ('queued', 'running')
			GROUP BY session)
		CROSS JOIN sessions ON number = ready
		WHERE NOT `+isTombstone+` AND NOT EXISTS (SELECT 1 FROM questions WHERE session = ready) ORDER BY oldest`)
}
