package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/plugin"
)

const (
	// A page of history ends at historyBytes, as stored. One that has no whole step by then goes on to maxHistoryBytes.
	historyBytes    = 1 << 20
	maxHistoryBytes = 8 << 20
	// totalsLag is how many events are summed again and again before their sum is worth a write.
	totalsLag = 200
)

// HistoryStart returns the Seq of the first event of a page that ends with last and has at most that many turns. If not
// even one turn fits, the page begins with a message of the agent, so that each result and question has its call.
func (s *Store) HistoryStart(ctx context.Context, session, last int64, turns int) (int64, error) {
	rows, err := s.reader.QueryContext(ctx, `SELECT seq, octet_length(record),
			coalesce(iif(json_valid(record), iif(record ->> 'parentCallId' IS NULL, record ->> 'type', NULL), NULL), '')
		FROM events WHERE session = ? AND seq <= ? ORDER BY seq DESC`, session, last)
	if err != nil {
		return 0, s.classify(err)
	}
	defer rows.Close()
	var turnStart, stepStart int64
	oldest := last
	for total := 0; turns > 0 && total < maxHistoryBytes && rows.Next(); {
		var size int
		var kind api.EventType
		if err := rows.Scan(&oldest, &size, &kind); err != nil {
			return 0, s.classify(err)
		}
		total += size
		if total > historyBytes && turnStart+stepStart > 0 {
			break
		}
		if kind == api.EventMessage {
			stepStart = oldest
		}
		if kind == api.EventTurnStarted {
			turnStart = oldest
			turns--
		}
	}
	return cmp.Or(turnStart, stepStart, oldest), s.classify(rows.Err())
}

// totals are the sums of the turns that ended up to an event. They are kept in the session's row.
type totals struct {
	Seq    int64       `json:"seq"`
	Tokens storedUsage `json:"tokens"`
	Cost   Cost        `json:"cost"`
}

func (t *totals) add(turn api.Turn) {
	t.Tokens.InputTokens += turn.Usage.InputTokens
	t.Tokens.CacheReadTokens += turn.Usage.CacheReadTokens
	t.Tokens.CacheWriteTokens += turn.Usage.CacheWriteTokens
	t.Tokens.OutputTokens += turn.Usage.OutputTokens
	t.Tokens.ReasoningTokens += turn.Usage.ReasoningTokens
	cost := storedCost(turn.Cost)
	t.Cost = t.Cost.Plus(Charge{NanoUSD: cost.NanoUSD, Estimated: cost.Estimated, Unpriced: cost.Unpriced})
}

// Totals returns the sums of the turns that have ended by the session's LastSeq. It reads only the events since the
// sums were last kept, so a turn pays nothing for them, and the turns of an older harness count too.
func (s *Store) Totals(ctx context.Context, session Session) (plugin.Usage, api.Cost, error) {
	var kept []byte
	err := s.reader.QueryRowContext(ctx, `SELECT totals FROM sessions WHERE number = ?`, session.Number).Scan(&kept)
	if err != nil {
		return plugin.Usage{}, api.Cost{}, s.classify(err)
	}
	var sum totals
	if json.Unmarshal(kept, &sum) != nil || sum.Seq > session.LastSeq {
		sum = totals{}
	}
	err = s.eachRecord(ctx, session.Number, sum.Seq, session.LastSeq, endsTurn, func(record Record) {
		if record.Turn != nil {
			sum.add(*record.Turn)
		}
	})
	if err == nil && session.LastSeq-sum.Seq > totalsLag {
		sum.Seq = session.LastSeq
		s.keepTotals(ctx, session.Number, sum)
	}
	return plugin.Usage(sum.Tokens), sum.Cost.Shown(), err
}

// keepTotals may fail, as on a full volume. The next reader then sums the events again.
func (s *Store) keepTotals(ctx context.Context, session int64, sum totals) {
	text, _ := json.Marshal(sum) // Numbers always encode.
	_ = s.writeBatched(ctx, func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `UPDATE sessions SET totals = ? WHERE number = ?`, string(text), session)
		return err
	})
}
