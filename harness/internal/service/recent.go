package service

import (
	"context"
	"math"
	"strconv"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/access"
	"github.com/oharness/oharness-operator/harness/internal/store"
)

// RecentQuery selects a page of durable turns.
type RecentQuery struct {
	// SessionID is empty for all sessions that the caller owns.
	SessionID string
	// States is empty for all.
	States []api.TurnState
	Cursor string
	Limit  int
}

// SessionTurn is a turn, and the session that it is in.
type SessionTurn struct {
	api.Turn
	SessionID string
}

// RecentTurns returns a page of durable turns, newest first, and how many all pages have.
func (s *Service) RecentTurns(ctx context.Context, query RecentQuery) (api.List[SessionTurn], int, error) {
	var list api.List[SessionTurn]
	limit, err := pageSize(query.Limit)
	if err != nil {
		return list, 0, err
	}
	before, err := parseCursor(query.Cursor, math.MaxInt64)
	if err != nil {
		return list, 0, err
	}
	filter, err := s.turnFilter(ctx, query)
	if err != nil {
		return list, 0, err
	}
	keys, err := s.Store.RecentTurns(ctx, filter, before, limit+1)
	if err != nil {
		return list, 0, err
	}
	total, err := s.Store.CountRecentTurns(ctx, filter)
	if err != nil {
		return list, 0, err
	}
	list, err = s.pageOfTurns(ctx, keys, limit)
	return list, total, err
}

func (s *Service) turnFilter(ctx context.Context, query RecentQuery) (store.TurnFilter, error) {
	filter := store.TurnFilter{Owner: access.CallerFrom(ctx).Name, SessionID: query.SessionID, States: query.States}
	if query.SessionID == "" {
		return filter, nil
	}
	session, err := s.sessionFor(ctx, query.SessionID, toRead)
	filter.Owner = session.Owner
	return filter, err
}

func (s *Service) pageOfTurns(ctx context.Context, keys []store.TurnKey, limit int) (api.List[SessionTurn], error) {
	var list api.List[SessionTurn]
	size := 0
	for i, key := range keys {
		if i == limit || size >= pageBytes {
			list.Next = strconv.FormatInt(keys[i-1].Number, 10)
			break
		}
		turn, err := s.Turn(ctx, key.SessionID, key.ID)
		if HasCode(err, api.CodeNotFound) { // Its session has just been deleted.
			continue
		}
		if err != nil {
			return list, err
		}
		list.Items = append(list.Items, SessionTurn{Turn: turn, SessionID: key.SessionID})
		size += sizeOf(turn)
	}
	return list, nil
}
