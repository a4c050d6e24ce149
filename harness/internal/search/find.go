package search

import (
	"context"
	"database/sql"
	"errors"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/store"
)

// Query selects the sessions that have all the words of a text.
type Query struct {
	Text string
	// Owner is empty for the sessions of all.
	Owner string
	// Before is the next of an earlier page, or the largest number.
	Before int64
	Limit  int
}

// hit is a session that matches.
type hit struct {
	session, rank int64
	// seq is that of the event to quote, or zero for the title.
	seq int64
}

// Find returns a page of sessions with their snippets, the most recently used first. Next is zero on the last page.
func (x *Index) Find(ctx context.Context, query Query) (page []store.Session, next int64, err error) {
	terms := queryTerms(query.Text)
	if len(terms) == 0 {
		return nil, 0, nil
	}
	hits, err := x.hits(ctx, query, terms)
	if errors.Is(err, errDiscarded) {
		hits, err = x.hits(ctx, query, terms)
	}
	if errors.Is(err, errDiscarded) {
		err = api.CodeStorageFailed.Errorf("the search index failed; " +
			"check that the data volume is writable and has space")
	}
	if err != nil {
		return nil, 0, err
	}
	if len(hits) > query.Limit {
		hits = hits[:query.Limit]
		next = hits[query.Limit-1].rank
	}
	page, err = x.sessionsOf(ctx, query.Owner, hits, terms)
	return page, next, err
}

func (x *Index) hits(ctx context.Context, query Query, terms []term) (hits []hit, err error) {
	if err := x.update(ctx, query.Owner); err != nil {
		return nil, err
	}
	err = x.use(func(db *sql.DB) (err error) {
		if x.current == nil { // Another caller's work has removed the index since.
			return errDiscarded
		}
		hits, err = match(context.WithoutCancel(ctx), db, query, terms)
		return err
	})
	return hits, err
}

// match returns one hit more than the limit, if there is one. FTS5 gets only tokens, and nothing that a person typed.
func match(ctx context.Context, db *sql.DB, query Query, terms []term) ([]hit, error) {
	var tokens []byte
	if query.Owner != "" {
		tokens = []byte(ownerToken(query.Owner))
	}
	for _, t := range terms {
		tokens = t.appendToken(tokens)
	}
	rows, err := db.QueryContext(ctx, `SELECT session, documents.rank, text
		FROM tokens CROSS JOIN documents ON documents.rank = tokens.rowid
		WHERE tokens MATCH ? AND tokens.rowid < ? ORDER BY tokens.rowid DESC LIMIT ?`,
		string(tokens), query.Before, query.Limit+1)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var hits []hit
	for rows.Next() {
		var found hit
		var text sql.RawBytes
		if err := rows.Scan(&found.session, &found.rank, &text); err != nil {
			return nil, err
		}
		found.seq = bestEvent(packedPlaces(text), terms)
		hits = append(hits, found)
	}
	return hits, rows.Err()
}

// bestEvent returns the Seq of the event in which most of the terms occur for the last time.
func bestEvent(text packedPlaces, terms []term) (best int64) {
	counts := map[int64]int{}
	for _, t := range terms {
		if seq := text.seqOf(t); seq > 0 {
			counts[seq]++
			if counts[seq] > counts[best] {
				best = seq
			}
		}
	}
	return best
}

// sessionsOf takes all that is shown from the store, which also has the last word on whose a session is.
func (x *Index) sessionsOf(ctx context.Context, owner string, hits []hit, terms []term) ([]store.Session, error) {
	numbers := make([]int64, len(hits))
	for i, found := range hits {
		numbers[i] = found.session
	}
	stored, err := x.sessions.SessionsByNumber(ctx, owner, numbers)
	if err != nil {
		return nil, err
	}
	var page []store.Session
	for _, found := range hits {
		session, exists := stored[found.session]
		if !exists {
			continue
		}
		text := session.Title
		if found.seq > 0 {
			// One event that is damaged, or was just deleted, must not fail the search. The store logs damage.
			if record, err := x.sessions.Record(ctx, session.Number, found.seq); err == nil {
				text = record.Text
			}
		}
		session.Snippet = snippet(text, terms)
		page = append(page, session)
	}
	return page, nil
}
