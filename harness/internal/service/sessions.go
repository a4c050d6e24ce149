package service

import (
	"context"
	"unicode/utf8"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/access"
	"github.com/oharness/oharness-operator/harness/internal/agent"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/plugin"
)

// maxTitle is in characters.
const maxTitle = 200

// CreateSession starts a conversation.
func (s *Service) CreateSession(ctx context.Context, settings api.SessionSettings) (api.Session, error) {
	if err := s.checkSettings(settings); err != nil {
		return api.Session{}, err
	}
	return s.createSession(ctx, agent.NewID("ses"), settings)
}

// EnsureSession starts a conversation under the caller's id. One that has the id already is returned as it is.
// All callers share the ids, so one that another has taken can neither be read nor made.
func (s *Service) EnsureSession(
	ctx context.Context, id string, settings api.SessionSettings,
) (session api.Session, isNew bool, err error) {
	if err := checkID("session", id); err != nil {
		return session, false, err
	}
	if err := authorizeSessionID(ctx, id); err != nil {
		return session, false, err
	}
	_, unlock := s.lanes.lock(id)
	defer unlock()
	existing, err := s.Store.Session(ctx, id)
	if err == nil {
		session, err = s.describeSession(existing, s.authorize(ctx, existing, toRead))
		return session, false, err
	}
	if !HasCode(err, api.CodeNotFound) {
		return session, false, err
	}
	if err := s.checkSettings(settings); err != nil {
		return session, false, err
	}
	session, err = s.createSession(ctx, id, settings)
	return session, err == nil, err
}

func (s *Service) createSession(ctx context.Context, id string, settings api.SessionSettings) (api.Session, error) {
	session, err := s.Store.CreateSession(ctx, id, access.CallerFrom(ctx).Name, settings)
	if err == nil {
		s.Registry.SessionStart(context.WithoutCancel(ctx), plugin.SessionStart{SessionID: session.ID})
	}
	return s.describeSession(session, err)
}

// UpdateSession changes a session's settings. Turning plan mode on also holds for the turn that is running.
func (s *Service) UpdateSession(ctx context.Context, id string, settings api.SessionSettings) (api.Session, error) {
	if err := s.checkSettings(settings); err != nil {
		return api.Session{}, err
	}
	l, unlock := s.lanes.lock(id)
	defer unlock()
	if _, err := s.sessionFor(ctx, id, toSteer); err != nil {
		return api.Session{}, err
	}
	session, err := s.Store.UpdateSession(ctx, id, settings)
	if l.run != nil && session.PlanMode {
		l.run.turn.SetPlanMode()
	}
	return s.describeSession(session, err)
}

func (s *Service) checkSettings(settings api.SessionSettings) error {
	if settings.Title != nil && utf8.RuneCountInString(*settings.Title) > maxTitle {
		return api.CodeInvalidRequest.Errorf("a title has at most %d characters", maxTitle)
	}
	if settings.Model == nil || *settings.Model == "" {
		return nil
	}
	_, err := s.choosableModel(*settings.Model)
	return err
}

// Session returns one session.
func (s *Service) Session(ctx context.Context, id string) (api.Session, error) {
	return s.describeSession(s.sessionFor(ctx, id, toRead))
}

func (s *Service) describeSession(session store.Session, err error) (api.Session, error) {
	if err != nil {
		return api.Session{}, err
	}
	return s.shownSession(session), nil
}

func (s *Service) shownSession(session store.Session) api.Session {
	if s.lanes.hasRun(session.ID) { // Only a durable turn's state is stored, and only with its approvals.
		session.Busy = true
		if session.State != api.TurnWaiting {
			session.State = api.TurnRunning
		}
		if s.runner.HasLiveQuestion(session.ID) {
			session.State = api.TurnWaiting
		}
	}
	session.Owner = s.runner.ShownName(session.Owner)
	return session.Session
}
