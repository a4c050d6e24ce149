package service

import (
	"cmp"
	"context"
	"math"
	"strconv"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/feed"
	"github.com/oharness/oharness-operator/harness/internal/store"
)

const (
	defaultHistoryTurns = 20
	maxHistoryTurns     = 100
	// historyLoaded is how much of a page is held in memory. The rest is read as it is written out.
	historyLoaded = 4 * feed.BatchBytes
)

// History returns the stored events of a session's last turns, or of the last before an event. The events are in the
// batch, and its last gives the cursor. The newest page ends before an event that is damaged.
func (s *Service) History(ctx context.Context, sessionID, before string, turns int) (api.History, Batch, error) {
	var history api.History
	if turns < 0 || turns > maxHistoryTurns {
		return history, Batch{}, api.CodeInvalidRequest.Errorf(`"turns" must be from 1 to %d`, maxHistoryTurns)
	}
	session, err := s.sessionFor(ctx, sessionID, toRead)
	if err != nil {
		return history, Batch{}, err
	}
	end, err := parseCursor(before, session.LastSeq+1)
	if err != nil || end < 1 || end > session.LastSeq+1 {
		return history, Batch{}, api.CodeInvalidRequest.Errorf(`"before" must be the "earlier" of a page`)
	}
	history.Usage, history.Cost, err = s.Store.Totals(ctx, session)
	if err != nil || end == 1 {
		return history, Batch{}, err
	}
	first, err := s.Store.HistoryStart(ctx, session.Number, end-1, cmp.Or(turns, defaultHistoryTurns))
	if err != nil {
		return history, Batch{}, err
	}
	if first > 1 {
		history.Earlier = strconv.FormatInt(first, 10)
	}
	page, err := s.pageOf(ctx, session.Number, first, end-1, store.PageSize{Listed: math.MaxInt, Loaded: historyLoaded})
	if missing := first + int64(len(page.Items)); err == nil && before != "" && missing < end {
		_, err = s.Store.Record(ctx, session.Number, missing) // No stream follows this page to tell of the gap.
	}
	return history, page, err
}
