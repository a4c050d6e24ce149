package store

import (
	"context"
	"encoding/json"

	"github.com/oharness/oharness-operator/harness/api"
)

// TurnFilter selects durable turns across sessions.
type TurnFilter struct {
	Owner string
	// SessionID and States select all if they are empty.
	SessionID string
	States    []api.TurnState
}

// TurnKey names a turn among those of all sessions.
type TurnKey struct {
	Number        int64
	SessionID, ID string
}

// from returns the clauses that follow a query's columns, and their arguments.
func (f TurnFilter) from() (clauses string, args []any) {
	sessions := `SELECT number FROM sessions WHERE owner = ? AND NOT ` + isTombstone
	args = []any{f.Owner}
	if f.SessionID != "" {
		sessions += ` AND id = ?`
		args = append(args, f.SessionID)
	}
	clauses = ` FROM turns WHERE session IN (` + sessions + `) AND digest IS NOT NULL`
	if len(f.States) == 0 {
		return clauses, args
	}
	states, _ := json.Marshal(f.States) // Strings always encode.
	return clauses + ` AND state IN (SELECT value FROM json_each(?))`, append(args, string(states))
}

// RecentTurns returns at most limit durable turns whose number is below before, newest first.
func (s *Store) RecentTurns(ctx context.Context, filter TurnFilter, before int64, limit int) ([]TurnKey, error) {
	scanKey := func(scan scanFunc) (key TurnKey, err error) {
		err = scan(&key.Number, &key.SessionID, &key.ID)
		return key, err
	}
	const columns = `SELECT number, (SELECT sessions.id FROM sessions WHERE sessions.number = session), id`
	from, args := filter.from()
	args = append(args, before, limit)
	return query(ctx, s, scanKey, columns+from+` AND number < ? ORDER BY number DESC LIMIT ?`, args...)
}

// CountRecentTurns returns how many turns all pages of [Store.RecentTurns] have.
func (s *Store) CountRecentTurns(ctx context.Context, filter TurnFilter) (int, error) {
	var count int
	from, args := filter.from()
	err := s.reader.QueryRowContext(ctx, `SELECT count(*)`+from, args...).Scan(&count)
	return count, s.classify(err)
}
