package service

import (
	"context"
	"strconv"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/store"
)

// Turn returns a turn as it is now.
func (s *Service) Turn(ctx context.Context, sessionID, turnID string) (api.Turn, error) {
	l, unlock := s.lanes.lock(sessionID)
	defer unlock()
	return s.readTurn(ctx, l, turnID)
}

// WaitTurn returns a turn once it has ended or waits for a person. When giveUp is closed, it returns the turn as it is
// then.
func (s *Service) WaitTurn(ctx context.Context, sessionID, turnID string, giveUp <-chan struct{}) (api.Turn, error) {
	l := s.lanes.retain(sessionID)
	defer s.lanes.release(l)
	for {
		l.Lock()
		changed := s.lanes.nextChange(l)
		run := l.run
		turn, err := s.readTurn(ctx, l, turnID)
		l.Unlock()
		if run != nil && !owns(ctx, run.session.Owner) {
			run = nil // The right of another is judged again when the turn has ended.
		}
		if err != nil || turn.State.Ended() || turn.State == api.TurnWaiting {
			return turn, err
		}
		select {
		case <-changed:
		case <-giveUp:
			return s.Turn(ctx, sessionID, turnID)
		case <-s.closed:
			if outcome, ended := run.outcomeOf(turnID); ended {
				return outcome, nil
			}
			return api.Turn{}, shuttingDown()
		case <-ctx.Done():
			return api.Turn{}, ctx.Err()
		}
		if outcome, ended := run.outcomeOf(turnID); ended {
			return outcome, nil
		}
	}
}

// WaitSession returns once all of a session's turns have ended, one waits for a person, or giveUp is closed.
func (s *Service) WaitSession(ctx context.Context, sessionID string, giveUp <-chan struct{}) error {
	for {
		turnID, _, err := s.headOfQueue(ctx, sessionID, toRead)
		if err != nil || turnID == "" {
			return err
		}
		turn, err := s.WaitTurn(ctx, sessionID, turnID, giveUp)
		if err != nil || !turn.State.Ended() {
			return err
		}
	}
}

// headOfQueue returns the session's oldest turn that has not ended. Its id is empty if there is none.
func (s *Service) headOfQueue(
	ctx context.Context, sessionID string, needed right,
) (turnID string, started bool, err error) {
	l, unlock := s.lanes.lock(sessionID)
	defer unlock()
	session, err := s.heldSessionFor(ctx, l, needed)
	if err != nil {
		return "", false, err
	}
	if l.run != nil {
		return l.run.turn.ID, true, nil
	}
	unfinished, err := s.Store.UnfinishedTurns(ctx, session.Number, 0, 1)
	if len(unfinished) == 0 {
		return "", false, err
	}
	return unfinished[0].ID, unfinished[0].State != api.TurnQueued, nil
}

// TurnQuery selects a page of a session's turns.
type TurnQuery struct {
	Cursor string
	Limit  int
	// Unfinished selects the durable turns that have not ended.
	Unfinished bool
}

// Turns returns a page of a session's turns, in the order in which they were accepted.
func (s *Service) Turns(ctx context.Context, sessionID string, query TurnQuery) (api.List[api.Turn], error) {
	list := api.List[api.Turn]{Items: []api.Turn{}}
	l, unlock := s.lanes.lock(sessionID)
	defer unlock()
	session, err := s.sessionFor(ctx, sessionID, toRead)
	if err != nil {
		return list, err
	}
	rows, more, err := s.turnRows(ctx, session, query)
	size := 0
	for i, row := range rows {
		turn, err := s.describeTurn(ctx, l, session, row)
		if err != nil {
			return list, err
		}
		list.Items = append(list.Items, turn)
		size += sizeOf(turn)
		isLast := i == len(rows)-1
		if isLast && more || !isLast && size >= pageBytes {
			list.Next = strconv.FormatInt(row.Number, 10)
			break
		}
	}
	return list, err
}

func (s *Service) turnRows(
	ctx context.Context, session store.Session, query TurnQuery,
) (rows []store.Turn, more bool, err error) {
	limit, err := pageSize(query.Limit)
	if err != nil {
		return nil, false, err
	}
	after, err := parseCursor(query.Cursor, 0)
	if err != nil {
		return nil, false, err
	}
	list := s.Store.UnfinishedTurns
	if !query.Unfinished {
		list = s.Store.Turns
		err = s.indexTurns(ctx, session)
	}
	if err == nil {
		rows, err = list(ctx, session.Number, after, limit+1)
	}
	return rows[:min(len(rows), limit)], len(rows) > limit, err
}

// readTurn is called with the lane held.
func (s *Service) readTurn(ctx context.Context, l *lane, turnID string) (api.Turn, error) {
	if l.run.is(turnID) {
		if err := s.authorize(ctx, l.run.session, toRead); err != nil {
			return api.Turn{}, err
		}
		return s.describeRun(l), nil
	}
	session, err := s.sessionFor(ctx, l.sessionID, toRead)
	if err != nil {
		return api.Turn{}, err
	}
	row, err := s.turnRow(ctx, session, turnID)
	if err != nil {
		return api.Turn{}, err
	}
	return s.describeTurn(ctx, l, session, row)
}

func (s *Service) turnRow(ctx context.Context, session store.Session, turnID string) (store.Turn, error) {
	row, found, err := s.findTurn(ctx, session, turnID)
	if err == nil && !found {
		err = api.CodeNotFound.Errorf("the session has no such turn")
	}
	return row, err
}

// findTurn looks a turn up. It writes to the index only if the answer depends on it.
func (s *Service) findTurn(ctx context.Context, session store.Session, turnID string) (store.Turn, bool, error) {
	row, found, err := s.Store.Turn(ctx, session.Number, turnID)
	if err != nil || row.State != "" || session.IndexedSeq == session.LastSeq {
		return row, found, err
	}
	if err := s.indexTurns(ctx, session); err != nil {
		return row, false, err
	}
	return s.Store.Turn(ctx, session.Number, turnID)
}

func (s *Service) indexTurns(ctx context.Context, session store.Session) error {
	if session.IndexedSeq == session.LastSeq {
		return nil
	}
	return s.Store.IndexTurns(ctx, session.Number)
}

// describeTurn is called with the lane held.
func (s *Service) describeTurn(ctx context.Context, l *lane, session store.Session, row store.Turn) (api.Turn, error) {
	turn := api.Turn{ID: row.ID, State: row.State}
	switch {
	case l.run.is(row.ID):
		return s.describeRun(l), nil
	case row.LastSeq > 0:
		return s.Store.Outcome(ctx, session.Number, row)
	case row.State == api.TurnQueued:
		request, _, err := s.Store.QueuedRequest(ctx, row)
		turn.Prompt = request.Text
		return turn, err
	case row.State == api.TurnCancelled:
		turn.Error = cancelled()
	case row.State == "": // Its end could not be stored.
		turn.State = api.TurnInterrupted
		turn.Error = new(*errLeftOpen)
	}
	return turn, nil
}

// describeRun gives a turn as running until it has let go of its session, so that its end means the session is free.
func (s *Service) describeRun(l *lane) api.Turn {
	turn := api.Turn{ID: l.run.turn.ID, State: api.TurnRunning}
	if s.runner.HasLiveQuestion(l.sessionID) {
		turn.State = api.TurnWaiting
	}
	return turn
}
