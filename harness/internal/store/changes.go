package store

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/oharness/oharness-operator/harness/api"
)

// This file has what the search index needs to stay in line with the log.

// keptChanges is how many changes are remembered.
const keptChanges = 4096

// changes has the numbers of the sessions that were last written. It keeps none until it is first asked.
type changes struct {
	mu sync.Mutex
	// count begins at 1, and change n is at n % keptChanges.
	count    int64
	sessions []int64
}

// note is called once a write is over, so that a reader who learns of it also sees it.
func (c *changes) note(session int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.count > 0 {
		c.sessions[c.count%keptChanges] = session
		c.count++
	}
}

// ChangesSince returns the sessions that were written since an earlier call returned that count as now. They are not
// known if the count is zero or too old.
func (s *Store) ChangesSince(count int64) (sessions []int64, now int64, known bool) {
	c := &s.changes
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.count == 0 {
		c.count = 1
		c.sessions = make([]int64, keptChanges)
	}
	if count == 0 || c.count-count > keptChanges {
		return nil, c.count, false
	}
	for ; count < c.count; count++ {
		sessions = append(sessions, c.sessions[count%keptChanges])
	}
	slices.Sort(sessions)
	return slices.Compact(sessions), c.count, true
}

// SessionNumbers returns at most limit numbers above after, in order. An empty owner stands for all.
func (s *Store) SessionNumbers(ctx context.Context, owner string, after int64, limit int) ([]int64, error) {
	scanNumber := func(scan scanFunc) (number int64, err error) {
		err = scan(&number)
		return number, err
	}
	const from, page = `SELECT number FROM sessions WHERE `, `number > ? ORDER BY number LIMIT ?`
	if owner == "" {
		return query(ctx, s, scanNumber, from+page, after, limit)
	}
	return query(ctx, s, scanNumber, from+`owner = ? AND `+page, owner, after, limit)
}

// Version is what tells one state of a session from another.
type Version struct {
	Number, CreatedMS, UpdatedMS, LastSeq int64
	Owner, Title                          string
}

// fromNumbers takes a JSON list of numbers, and an owner or the empty text.
const fromNumbers = ` FROM sessions WHERE number IN (SELECT value FROM json_each(?))
	AND ? IN ('', owner) AND NOT ` + isTombstone

func jsonList(numbers []int64) string {
	list, _ := json.Marshal(numbers) // Numbers always encode.
	return string(list)
}

// VersionsOf returns the versions of those sessions that exist and are the owner's. An empty owner stands for all.
func (s *Store) VersionsOf(ctx context.Context, owner string, numbers []int64) ([]Version, error) {
	scanVersion := func(scan scanFunc) (v Version, err error) {
		err = scan(&v.Number, &v.CreatedMS, &v.UpdatedMS, &v.LastSeq, &v.Owner, &v.Title)
		return v, err
	}
	const columns = `SELECT number, created_ms, updated_ms, last_seq, owner, title`
	return query(ctx, s, scanVersion, columns+fromNumbers, jsonList(numbers), owner)
}

// SessionsByNumber is [Store.VersionsOf] for whole sessions.
func (s *Store) SessionsByNumber(ctx context.Context, owner string, numbers []int64) (map[int64]Session, error) {
	sessions, err := query(ctx, s, scanSession, `SELECT `+sessionColumns+fromNumbers, jsonList(numbers), owner)
	byNumber := make(map[int64]Session, len(sessions))
	for _, session := range sessions {
		byNumber[session.Number] = session
	}
	return byNumber, err
}

// EachText visits the prompts and the agent's own replies above one Seq and up to another.
func (s *Store) EachText(ctx context.Context, session, after, upTo int64, visit func(text string, seq int64)) error {
	return s.eachRecord(ctx, session, after, upTo, isPromptOrReply, func(r Record) {
		if r.ParentCallID == "" && (r.Type == api.EventTurnStarted || r.Type == api.EventMessage) {
			visit(r.Text, r.Seq)
		}
	})
}

// Dir returns the data directory.
func (s *Store) Dir() string { return s.dir }
