package service

import (
	"context"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/plugin"
)

// maxRetentionInterval is the longest that a session outlives limits.sessionTTL. A short one is held to within a tenth.
const maxRetentionInterval = 10 * time.Minute

// temporaryLifetime is how long a temporary session is kept after its last change.
const temporaryLifetime = 24 * time.Hour

// DeleteSession removes a session whose turns have all ended. A turn that waits or is queued does not stand in the way
// when the store is full or damaged, because then it may be impossible to cancel.
func (s *Service) DeleteSession(ctx context.Context, id string) error {
	l, unlock := s.lanes.lock(id)
	defer unlock()
	if s.slots.isDraining() {
		return shuttingDown()
	}
	session, err := s.heldSessionFor(ctx, l, toStop)
	if err != nil {
		return err
	}
	if l.run != nil {
		return sessionBusy()
	}
	if session.Busy && !s.Store.Full() && !s.Store.Damaged() {
		return api.CodeSessionBusy.Errorf("the session has a turn that waits or is queued; cancel it first")
	}
	return s.remove(ctx, session)
}

// remove is called with the session's lane held.
func (s *Service) remove(ctx context.Context, session store.Session) error {
	s.runner.ReportDeletion(ctx, session)
	s.runner.Forget(session.ID)
	live := s.runner.Feeds.Open(session.Number)
	defer live.Release()
	if err := s.Store.DeleteSession(ctx, session.Number); err != nil {
		return err
	}
	s.index.Remove(ctx, session.Number)
	live.Delete()
	s.auditSession(ctx, plugin.AuditSessionDeleted, session)
	s.lanes.notify(session.ID)
	return nil
}

// deleteIdleSessions holds limits.sessionTTL. What fails is logged by the store, and tried again the next time.
func (s *Service) deleteIdleSessions() {
	ttl := time.Duration(s.Limits.SessionTTL)
	defer func() { s.retentionAlarm.setFor(time.Now().Add(min(max(ttl/10, time.Second), maxRetentionInterval))) }()
	since := time.Now().Add(-ttl)
	for after := int64(0); !s.slots.isDraining(); {
		idle, _ := s.Store.IdleSessions(s.background, since, after, 1)
		if len(idle) == 0 {
			return
		}
		if s.deleteIfIdle(idle[0], since) {
			s.Log.Info("deleted a session that was idle for limits.sessionTTL", "session", idle[0].ID)
		}
		after = idle[0].Number
	}
}

// deleteTemporarySessions deletes those that are due, and sets the alarm for the next, if there is one.
func (s *Service) deleteTemporarySessions() {
	now := time.Now()
	since := now.Add(-temporaryLifetime)
	// ringFor sets the alarm for a day after that time, but lets the deletions of some minutes share a ring.
	ringFor := func(at time.Time) { s.temporaryAlarm.setFor(now.Add(max(at.Sub(since), maxRetentionInterval))) }
	for after := int64(0); !s.slots.isDraining(); {
		found, err := s.Store.TemporarySessions(s.background, after, 1)
		if err != nil {
			ringFor(since)
		}
		if len(found) == 0 {
			return
		}
		session := found[0]
		if !session.CreatedAt.Before(since) { // The later ones are younger still.
			ringFor(session.CreatedAt)
			return
		}
		if !s.deleteIfIdle(session, since) {
			ringFor(session.UpdatedAt)
		}
		after = session.Number
	}
}

func (s *Service) deleteIfIdle(found store.Session, since time.Time) (deleted bool) {
	l, unlock := s.lanes.lock(found.ID)
	defer unlock()
	session, err := s.Store.Session(s.background, found.ID)
	if err != nil || l.run != nil || session.Busy || !session.UpdatedAt.Before(since) {
		return false
	}
	return s.remove(s.background, session) == nil
}
