package service

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/search"
	"github.com/oharness/oharness-operator/harness/internal/store"
)

// maxSearch is the length of a search, in characters.
const maxSearch = 256

// SessionQuery selects a page of sessions.
type SessionQuery struct {
	Cursor string
	Limit  int
	// Owner narrows an admin's list to the sessions of one caller.
	Owner string
	// Order is "recent" for the most recently used first, and "created" or empty for the newest first.
	Order string
	// Search selects the sessions that have these words. They are ordered by use.
	Search string
}

// Sessions returns a page of the caller's sessions, or for an admin of all.
func (s *Service) Sessions(ctx context.Context, query SessionQuery) (api.List[api.Session], error) {
	list := api.List[api.Session]{Items: []api.Session{}}
	owner, err := ownerToList(ctx, query.Owner)
	if err != nil {
		return list, err
	}
	limit, err := pageSize(query.Limit)
	if err != nil {
		return list, err
	}
	var sessions []store.Session
	isSearch := strings.TrimSpace(query.Search) != ""
	switch {
	case isSearch && (query.Order == "" || query.Order == "recent"):
		sessions, list.Next, err = s.foundSessions(ctx, owner, query, limit)
	case query.Order == "recent":
		sessions, list.Next, err = s.recentSessions(ctx, owner, query.Cursor, limit)
	case !isSearch && (query.Order == "" || query.Order == "created"):
		sessions, list.Next, err = s.newestSessions(ctx, owner, query.Cursor, limit)
	default:
		err = api.CodeInvalidRequest.Errorf(`the order must be "created" or "recent", and that of a search "recent"`)
	}
	for _, session := range sessions {
		list.Items = append(list.Items, s.shownSession(session))
	}
	return list, err
}

func (s *Service) newestSessions(
	ctx context.Context, owner, cursor string, limit int,
) (page []store.Session, next string, err error) {
	before, err := parseCursor(cursor, math.MaxInt64)
	if err != nil {
		return nil, "", err
	}
	page, err = s.Store.Sessions(ctx, owner, before, limit+1)
	if len(page) <= limit {
		return page, "", err
	}
	return page[:limit], strconv.FormatInt(page[limit-1].Number, 10), err
}

func (s *Service) recentSessions(
	ctx context.Context, owner, cursor string, limit int,
) (page []store.Session, next string, err error) {
	var before store.Use
	updated, number, _ := strings.Cut(cursor, "-")
	before.UpdatedMS, err = parseCursor(updated, math.MaxInt64)
	if err != nil {
		return nil, "", err
	}
	before.Number, err = parseCursor(number, 0)
	if err != nil {
		return nil, "", err
	}
	page, err = s.Store.RecentSessions(ctx, owner, before, limit+1)
	if len(page) <= limit {
		return page, "", err
	}
	last := page[limit-1]
	return page[:limit], fmt.Sprintf("%d-%d", last.UpdatedAt.UnixMilli(), last.Number), err
}

func (s *Service) foundSessions(
	ctx context.Context, owner string, query SessionQuery, limit int,
) (page []store.Session, next string, err error) {
	if utf8.RuneCountInString(query.Search) > maxSearch {
		return nil, "", api.CodeInvalidRequest.Errorf("a search has at most %d characters", maxSearch)
	}
	before, err := parseCursor(query.Cursor, math.MaxInt64)
	if err != nil {
		return nil, "", err
	}
	page, last, err := s.index.Find(ctx, search.Query{Text: query.Search, Owner: owner, Before: before, Limit: limit})
	if last != 0 {
		next = strconv.FormatInt(last, 10)
	}
	return page, next, err
}
