package store

import (
	"context"
	"database/sql"

	"github.com/oharness/oharness-operator/harness/api"
)

// The log is the truth, and the tables turns and questions are an index of it. A durable turn keeps them in step with
// each commit. Any other turn is spared that cost, and an older harness knows nothing of them, so [Store.IndexTurns]
// catches up with what those wrote.
const (
	startTurn = `INSERT INTO turns (session, id, state, owner, digest, interactive) VALUES (?, ?, 'running', ?, ?, ?)
		ON CONFLICT (session, id) DO UPDATE
		SET state = 'running', prompt = '', output_schema = '', attachments = '', arrival = ''`
	endTurn = `UPDATE turns SET state = ?, last_seq = ? WHERE session = ? AND id = ?`

	addQuestion    = `INSERT INTO questions (id, session, seq, created_ms) VALUES (?, ?, ?, ?)`
	removeQuestion = `DELETE FROM questions WHERE id = ?`
	// setWaiting has a turn wait for as long as it has an open question.
	setWaiting = `UPDATE turns
		SET state = iif(EXISTS (SELECT 1 FROM questions WHERE session = ?1), 'waiting', 'running')
		WHERE session = ?1 AND id = ?2`

	unindexedEvents = `events WHERE session = ?1 AND seq > (SELECT indexed_seq FROM sessions WHERE number = ?1)
		AND iif(json_valid(record), record ->> 'type', NULL)`
	indexStarts = `INSERT INTO turns (session, id, state, owner)
		SELECT ?1, record ->> 'turnId', '', coalesce(record ->> 'owner', '')
		FROM ` + unindexedEvents + ` = 'turn_started' ORDER BY seq ON CONFLICT DO NOTHING`
	indexEnds = `UPDATE turns SET state = ended.state, last_seq = ended.seq
		FROM (SELECT seq, record ->> 'turnId' AS id, record ->> '$.turn.state' AS state
			FROM ` + unindexedEvents + ` = 'turn_ended') AS ended
		WHERE turns.session = ?1 AND turns.id = ended.id`
	dropEndedQuestions = `DELETE FROM questions
		WHERE session = ?1 AND (SELECT open_seq != durable_seq FROM sessions WHERE number = ?1)`
	markIndexed = `UPDATE sessions SET indexed_seq = last_seq, durable_seq = iif(open_seq = durable_seq, durable_seq, 0)
		WHERE number = ?1`
)

// trackTurn brings the index in step with one record of a durable turn.
func (s *Store) trackTurn(ctx context.Context, tx *sql.Tx, session int64, r Record) (err error) {
	switch {
	case r.Type == api.EventTurnStarted:
		digest := digestOf(r.Request(), r.Attachments)
		start := tx.StmtContext(ctx, s.prepared.startTurn)
		_, err = start.ExecContext(ctx, session, r.TurnID, r.Owner, digest, r.Interactive)
	case r.Type == api.EventTurnEnded:
		_, err = tx.StmtContext(ctx, s.prepared.endTurn).ExecContext(ctx, r.Turn.State, r.Seq, session, r.TurnID)
	case r.Interaction != nil && r.Interaction.Kind == api.KindApproval:
		err = trackQuestion(ctx, tx, session, r)
	}
	return err
}

func trackQuestion(ctx context.Context, tx *sql.Tx, session int64, r Record) (err error) {
	if r.Type == api.EventInteractionOpened {
		_, err = tx.ExecContext(ctx, addQuestion, r.Interaction.ID, session, r.Seq, r.Interaction.CreatedAt.UnixMilli())
	} else {
		_, err = tx.ExecContext(ctx, removeQuestion, r.Interaction.ID)
	}
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, setWaiting, session, r.TurnID)
	return err
}

// IndexTurns brings a session's turns and questions in line with its log.
func (s *Store) IndexTurns(ctx context.Context, session int64) error {
	return s.writeBatched(ctx, func(ctx context.Context, tx *sql.Tx) error {
		for _, statement := range []string{indexStarts, indexEnds, dropEndedQuestions, markIndexed} {
			if _, err := tx.ExecContext(ctx, statement, session); err != nil {
				return err
			}
		}
		return nil
	})
}
