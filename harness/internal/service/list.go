package service

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/store"
)

// SessionQuery selects a page of sessions.
type SessionQuery struct {
	Cursor string
	Limit  int
	// Owner narrows an admin's list to the sessions of one caller.
	Owner string
	// Order is "recent" for the most recently used first, and "created" or empty for the newest first.
	Order string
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
	switch {
	case query.Order == "recent":
		sessions, list.Next, err = s.recentSessions(ctx, owner, query.Cursor, limit)
	case query.Order == "" || query.Order == "created":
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
