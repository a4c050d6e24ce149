package search

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/store"
)

const (
	// portionSessions is how many sessions are compared at once, and portionTime about how long they are indexed before
	// another caller has the index.
	portionSessions = 1000
	portionTime     = 200 * time.Millisecond
)

// version is the state in which a session was indexed.
type version struct {
	createdMS, updatedMS, seq int64
	title                     term
}

func versionOf(s store.Version) version {
	return version{s.CreatedMS, s.UpdatedMS, s.LastSeq, termOf(s.Title)}
}

// versions returns those of the indexed sessions that a condition selects.
func versions(ctx context.Context, db *sql.DB, condition string, args ...any) (map[int64]version, error) {
	const from = `SELECT session, created_ms, updated_ms, seq, title FROM versions WHERE `
	rows, err := db.QueryContext(context.WithoutCancel(ctx), from+condition, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	found := map[int64]version{}
	for rows.Next() {
		var session int64
		var v version
		if err := rows.Scan(&session, &v.createdMS, &v.updatedMS, &v.seq, &v.title); err != nil {
			return nil, err
		}
		found[session] = v
	}
	return found, rows.Err()
}

// checkAgainstLog fails if the index has a session or an event that the store lacks, or if it cannot tell.
func (x *Index) checkAgainstLog(ctx context.Context, db *sql.DB) error {
	for after := int64(0); ; {
		indexed, err := versions(ctx, db, `session > ? ORDER BY session LIMIT ?`, after, portionSessions)
		if err != nil || len(indexed) == 0 {
			return err
		}
		numbers := slices.Collect(maps.Keys(indexed))
		stored, err := x.sessions.VersionsOf(ctx, "", numbers)
		if err != nil {
			return fmt.Errorf("it cannot be compared with the sessions: %s", err.Error())
		}
		isOther := func(s store.Version) bool {
			return indexed[s.Number].createdMS != s.CreatedMS || indexed[s.Number].seq > s.LastSeq
		}
		if len(stored) < len(indexed) || slices.ContainsFunc(stored, isOther) {
			return errors.New("it has what was deleted without it")
		}
		after = slices.Max(numbers)
	}
}

// update brings the index in line with an owner's sessions. It looks at those that have changed since it last did, or
// at all of them if the store does not know which those are.
func (x *Index) update(ctx context.Context, owner string) error {
	x.mu.Lock()
	since := max(x.current[owner], x.current[""])
	discards := x.discards
	x.mu.Unlock()
	changed, now, known := x.sessions.ChangesSince(since)
	var err error
	if known {
		err = x.updateSessions(ctx, owner, changed)
	} else {
		err = x.updateAll(ctx, owner)
	}
	if err != nil {
		return err
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.discards != discards {
		return errDiscarded
	}
	if x.current == nil {
		x.current = map[string]int64{}
	}
	x.current[owner] = max(x.current[owner], now)
	return nil
}

func (x *Index) updateAll(ctx context.Context, owner string) error {
	for after := int64(0); ; {
		numbers, err := x.sessions.SessionNumbers(ctx, owner, after, portionSessions)
		if err != nil || len(numbers) == 0 {
			return err
		}
		if err := x.updateSessions(ctx, owner, numbers); err != nil {
			return err
		}
		after = slices.Max(numbers)
	}
}

func (x *Index) updateSessions(ctx context.Context, owner string, numbers []int64) error {
	for len(numbers) > 0 {
		err := x.use(func(db *sql.DB) (err error) {
			numbers, err = x.updateSome(ctx, db, owner, numbers)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// updateSome does one portion, and returns the sessions that are left. It reads them while it holds the index, so that
// it cannot bring back one that [Index.Remove] has wiped.
func (x *Index) updateSome(ctx context.Context, db *sql.DB, owner string, numbers []int64) (left []int64, err error) {
	stale, err := x.staleSessions(ctx, db, owner, numbers)
	if err != nil || len(stale) == 0 {
		return nil, err
	}
	if x.sessions.NearlyFull() {
		return nil, api.CodeStorageFull.Errorf("the data volume has no room for the search index; " +
			"delete sessions or grow it, then try again")
	}
	ctx = context.WithoutCancel(ctx) // What was begun is kept for the next search.
	began := time.Now()
	err = transact(ctx, db, func(w *writer) error {
		for ; len(stale) > 0 && time.Since(began) < portionTime; stale = stale[1:] {
			if err := x.indexSession(ctx, w, stale[0]); err != nil {
				return err
			}
		}
		return nil
	})
	for _, session := range stale {
		left = append(left, session.Number)
	}
	return left, err
}

// staleSession is a session with the Seq up to which it is indexed.
type staleSession struct {
	store.Version
	indexedSeq int64
}

// staleSessions returns the least recently used first, in which order FTS5 takes rows most quickly.
func (x *Index) staleSessions(ctx context.Context, db *sql.DB, owner string, numbers []int64) ([]staleSession, error) {
	stored, err := x.sessions.VersionsOf(ctx, owner, numbers)
	if err != nil || len(stored) == 0 {
		return nil, err
	}
	list, _ := json.Marshal(numbers) // Numbers always encode.
	indexed, err := versions(ctx, db, `session IN (SELECT value FROM json_each(?))`, string(list))
	var stale []staleSession
	for _, session := range stored {
		if indexed[session.Number] != versionOf(session) {
			stale = append(stale, staleSession{session, indexed[session.Number].seq})
		}
	}
	slices.SortFunc(stale, func(a, b staleSession) int {
		return cmp.Or(cmp.Compare(a.UpdatedMS, b.UpdatedMS), cmp.Compare(a.Number, b.Number))
	})
	return stale, err
}

// indexSession reads only the events that are new.
func (x *Index) indexSession(ctx context.Context, w *writer, session staleSession) error {
	old, err := w.remove(ctx, session.Number)
	if err != nil {
		return err
	}
	title, text := places{}, old.text.unpack()
	title.add(session.Title, 0)
	err = x.sessions.EachText(ctx, session.Number, session.indexedSeq, session.LastSeq, text.add)
	if err != nil {
		return err
	}
	added := document{owner: ownerToken(session.Owner), title: title.pack(), text: text.pack()}
	return w.add(ctx, session.Version, added)
}
