package service

import (
	"context"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/store"
)

var errLeftOpen = api.CodeInterrupted.Errorf("the harness stopped, or could not write, during the turn")

// settleAll settles the sessions that a crash or an older harness has left.
func (s *Service) settleAll(ctx context.Context) error {
	sessions, err := s.Store.UnsettledSessions(ctx)
	for _, session := range sessions {
		// A full disk must not keep the harness down: deleting sessions is a way to free it.
		if err := s.settle(ctx, session); err != nil {
			const message = "an interrupted turn stays open until its session's next one"
			s.Log.Warn(message, "session", session.ID, "error", err)
		}
	}
	return err
}

// settledSession returns the session of a lane that the caller holds. Its open turn, if it has one, runs or is durable.
func (s *Service) settledSession(ctx context.Context, l *lane) (store.Session, error) {
	session, err := s.Store.Session(ctx, l.sessionID)
	if err != nil {
		return session, err
	}
	return s.settled(ctx, l, session)
}

func (s *Service) settled(ctx context.Context, l *lane, session store.Session) (store.Session, error) {
	if l.run != nil || session.OpenSeq == session.DurableSeq {
		return session, nil
	}
	if err := s.settle(ctx, session); err != nil {
		return session, err
	}
	return s.Store.Session(ctx, l.sessionID)
}

// settle takes note of a durable turn that an older harness has ended, and ends an open turn that is not durable.
func (s *Service) settle(ctx context.Context, session store.Session) error {
	if session.DurableSeq != 0 {
		if err := s.Store.IndexTurns(ctx, session.Number); err != nil {
			return err
		}
	}
	if session.OpenSeq == 0 {
		return nil
	}
	ended, _, err := s.runner.EndOpenTurn(ctx, session, errLeftOpen)
	if err == nil {
		s.Log.Info("ended an interrupted turn", "session", session.ID, "turn", ended.ID)
	}
	return err
}
