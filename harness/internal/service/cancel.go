package service

import (
	"context"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/store"
)

func cancelled() *api.Error { return api.CodeCancelled.Errorf("the turn was cancelled") }

// Cancel ends the turn that runs or waits in the session, if there is one, and waits for that. Queued turns stay.
func (s *Service) Cancel(ctx context.Context, sessionID string) error {
	turnID, started, err := s.headOfQueue(ctx, sessionID, toStop)
	if err != nil || !started {
		return err
	}
	_, err = s.CancelTurn(ctx, sessionID, turnID)
	return err
}

// CancelTurn ends a turn, unless it has ended, and returns it once its end is on disk.
func (s *Service) CancelTurn(ctx context.Context, sessionID, turnID string) (api.Turn, error) {
	for {
		turn, run, err := s.cancelUnlessRunning(ctx, sessionID, turnID)
		if run == nil {
			return turn, err
		}
		run.Cancel()
		turn, err = run.Wait(ctx)
		if err != nil || turn.State.Ended() { // Otherwise it paused first.
			return turn, err
		}
	}
}

// cancelUnlessRunning ends a turn on which no goroutine works. If one does, it returns the run.
func (s *Service) cancelUnlessRunning(ctx context.Context, sessionID, turnID string) (api.Turn, *Run, error) {
	l, unlock := s.lanes.lock(sessionID)
	defer unlock()
	if l.run.is(turnID) {
		if err := s.authorize(ctx, l.run.session, toStop); err != nil {
			return api.Turn{}, nil, err
		}
		return api.Turn{}, l.run, nil
	}
	session, err := s.settledSessionFor(ctx, l, toStop)
	if err != nil {
		return api.Turn{}, nil, err
	}
	row, err := s.turnRow(ctx, session, turnID)
	if err != nil {
		return api.Turn{}, nil, err
	}
	defer s.lanes.notify(sessionID)
	var turn api.Turn
	switch row.State {
	case api.TurnQueued:
		turn, err = s.cancelQueued(ctx, row)
	case api.TurnRunning, api.TurnWaiting:
		turn, err = s.cancelPaused(ctx, session)
	default:
		turn, err = s.describeTurn(ctx, l, session, row)
	}
	return turn, nil, err
}

func (s *Service) cancelQueued(ctx context.Context, row store.Turn) (api.Turn, error) {
	if err := s.Store.CancelQueuedTurn(ctx, row); err != nil {
		return api.Turn{}, err
	}
	s.Metrics.TurnEnded(api.TurnCancelled, 0)
	return api.Turn{ID: row.ID, State: api.TurnCancelled, Error: cancelled()}, nil
}

func (s *Service) cancelPaused(ctx context.Context, session store.Session) (api.Turn, error) {
	turn, worked, err := s.runner.EndOpenTurn(ctx, session, cancelled())
	if err != nil {
		return api.Turn{}, err
	}
	s.runner.ReportEnd(context.WithoutCancel(ctx), session, turn, worked)
	s.slots.schedule(session.Session)
	return turn, nil
}
