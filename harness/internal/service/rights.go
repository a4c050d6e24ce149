package service

import (
	"context"
	"strings"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/access"
	"github.com/oharness/oharness-operator/harness/internal/agent"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/plugin"
)

// This file alone says who may do what with a session. The caller is the one of [access.CallerFrom].

// right is what a request needs.
type right int

const (
	// toRead is the owner's, an admin's, and an approver's while the session waits for approval.
	toRead right = iota
	// toStop cancels turns and deletes the session. It is the owner's and an admin's.
	toStop
	// toSteer starts turns and changes settings. It is the owner's alone, since a turn uses the owner's accounts.
	toSteer
)

// sessionFor returns a session to a caller who has the right.
func (s *Service) sessionFor(ctx context.Context, id string, needed right) (store.Session, error) {
	session, err := s.Store.Session(ctx, id)
	if err != nil {
		return store.Session{}, err
	}
	return session, s.authorize(ctx, session, needed)
}

// heldSessionFor is [Service.sessionFor] with the lane held. While a turn runs, it gives the session as that found it,
// so that a turn can be stopped when the store cannot be read.
func (s *Service) heldSessionFor(ctx context.Context, l *lane, needed right) (store.Session, error) {
	if l.run != nil {
		return l.run.session, s.authorize(ctx, l.run.session, needed)
	}
	return s.sessionFor(ctx, l.sessionID, needed)
}

// settledSessionFor is [Service.settledSession] for a caller who has the right.
func (s *Service) settledSessionFor(ctx context.Context, l *lane, needed right) (store.Session, error) {
	session, err := s.sessionFor(ctx, l.sessionID, needed)
	if err != nil {
		return store.Session{}, err
	}
	return s.settled(ctx, l, session)
}

// authorize refuses a caller who lacks the right, and has audit note one who reads the session of another.
func (s *Service) authorize(ctx context.Context, session store.Session, needed right) error {
	if owns(ctx, session.Owner) {
		return nil
	}
	if err := s.checkVisible(ctx, session); err != nil {
		return err
	}
	switch {
	case needed == toSteer:
		return api.CodeForbidden.Errorf("only its owner, %s, may write in this session or change it", session.Owner)
	case needed == toStop && !isAdmin(ctx):
		const format = "only its owner, %s, or an admin may stop or delete this session"
		return api.CodeForbidden.Errorf(format, session.Owner)
	case needed == toRead:
		s.auditSession(ctx, plugin.AuditSessionRead, session)
	}
	return nil
}

// authorizeSessionID refuses an id that is not the caller's to choose.
func authorizeSessionID(ctx context.Context, id string) error {
	if strings.HasPrefix(id, api.RunSessionPrefix) && !owns(ctx, access.Token.Name) {
		const format = "ids that begin with %q are kept for runs; choose another"
		return api.CodeForbidden.Errorf(format, api.RunSessionPrefix)
	}
	return nil
}

// checkVisible gives a caller who may not read a session the error for one that does not exist.
func (s *Service) checkVisible(ctx context.Context, session store.Session) error {
	if owns(ctx, session.Owner) || isAdmin(ctx) {
		return nil
	}
	if !isApprover(ctx) {
		return store.NoSuchSession()
	}
	if s.runner.HasLiveApproval(session.ID) {
		return nil
	}
	waiting, err := s.Store.Questions(ctx, store.QuestionFilter{SessionID: session.ID}, 0, 1)
	if err == nil && len(waiting) == 0 {
		return store.NoSuchSession()
	}
	return err
}

// ownerToList returns whose sessions a list has, given whose were asked for. Empty stands for everybody's.
func ownerToList(ctx context.Context, asked string) (string, error) {
	caller := access.CallerFrom(ctx)
	switch {
	case isAdmin(ctx):
		return asked, nil
	case caller.Name == "" || asked != "" && asked != caller.Name:
		return "", api.CodeForbidden.Errorf("only an admin may list the sessions of others")
	default:
		return caller.Name, nil
	}
}

// seesQuestion reports whether a question in a session of that owner exists for the caller.
func seesQuestion(ctx context.Context, kind api.InteractionKind, owner string) bool {
	return owns(ctx, owner) || isAdmin(ctx) || isApprover(ctx) && kind == api.KindApproval
}

// authorizeAnswer refuses an answer that is not the caller's to give. Whoever sees a request for approval may deny it.
func (s *Service) authorizeAnswer(ctx context.Context, kind api.InteractionKind, owner string, a api.Action) error {
	switch {
	case !seesQuestion(ctx, kind, owner):
		return agent.NotPending()
	case kind == api.KindConnect && !owns(ctx, owner):
		return api.CodeForbidden.Errorf("only %s may connect an account of theirs", owner)
	case kind == api.KindApproval && a == api.ActionAllow && s.needsApprover(ctx, owner):
		return api.CodeForbidden.Errorf("you cannot allow your own call; it waits for an approver or an admin")
	default:
		return nil
	}
}

// needsApprover reports whether a request for approval is the caller's own, and so another's to allow.
func (s *Service) needsApprover(ctx context.Context, owner string) bool {
	return s.Policy.HasApprovers() && owns(ctx, owner) && !isAdmin(ctx)
}

func owns(ctx context.Context, owner string) bool { return access.CallerFrom(ctx).Name == owner }

func isAdmin(ctx context.Context) bool { return access.CallerFrom(ctx).Role == api.RoleAdmin }

func isApprover(ctx context.Context) bool { return access.CallerFrom(ctx).Role == api.RoleApprover }

func (s *Service) auditSession(ctx context.Context, kind plugin.AuditType, session store.Session) {
	caller := access.CallerFrom(ctx)
	s.Audit(plugin.AuditEvent{Type: kind, SessionID: session.ID, Owner: session.Owner, Caller: caller.Name})
}

// Audit hands the sinks an event about a caller. A harness without "access" has no such events.
func (s *Service) Audit(event plugin.AuditEvent) {
	if s.Policy != nil {
		s.runner.Audit(event)
	}
}
