package service

import (
	"context"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/agent"
	"github.com/oharness/oharness-operator/harness/internal/feed"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/internal/traceparent"
)

// retryDelay is how long work that the store has failed rests before it is tried again.
const retryDelay = 5 * time.Second

// begin enters a turn's prompt and sets it going. The caller holds the lane, and gives up a slot.
func (s *Service) begin(ctx context.Context, l *lane, session store.Session, request agent.Request) (*Run, error) {
	request.TraceParent = traceparent.Of(ctx)
	turn, err := s.runner.Begin(ctx, session, request)
	if err != nil {
		s.slots.free(session.Owner)
		return nil, err
	}
	return s.launch(ctx, l, session, turn), nil
}

// runNext starts or resumes the session's next durable turn, if it has one that can run. It has a slot for that.
func (s *Service) runNext(next place) {
	l, unlock := s.lanes.lock(next.sessionID)
	defer unlock()
	l.hasQueue = true
	session, turn, err := s.nextTurn(s.background, l, next.owner)
	if turn != nil {
		s.launch(s.background, l, session, turn)
		return
	}
	s.slots.free(next.owner)
	if err != nil && !HasCode(err, api.CodeNotFound) { // The store has logged the cause.
		s.retryAlarm.setFor(time.Now().Add(retryDelay))
	}
}

// nextTurn returns no turn if one runs or waits already, or if there is none.
func (s *Service) nextTurn(
	ctx context.Context, l *lane, owner string,
) (session store.Session, turn *agent.Turn, err error) {
	if l.run != nil {
		return session, nil, nil
	}
	session, err = s.settledSession(ctx, l)
	if err != nil || !session.Busy || session.Owner != owner { // A deleted session's id may be another's by now.
		return session, nil, err
	}
	unfinished, err := s.Store.UnfinishedTurns(ctx, session.Number, 0, 1)
	if len(unfinished) == 0 || unfinished[0].State == api.TurnWaiting {
		return session, nil, err
	}
	next := unfinished[0]
	if next.State == api.TurnRunning {
		turn, err = s.runner.Resume(ctx, session)
		return session, turn, err
	}
	request, arrival, err := s.Store.QueuedRequest(ctx, next)
	if err != nil {
		return session, nil, err
	}
	files, err := s.Store.QueuedFiles(ctx, session.Number, next)
	if err != nil {
		return session, nil, err
	}
	turn, err = s.runner.Begin(ctx, session, agent.Request{
		TurnRequest: request, ID: next.ID, Durable: true, Files: files,
		TraceParent: arrival.TraceParent, Queued: max(time.Since(arrival.Time), 0),
	})
	return session, turn, err
}

// launch runs a turn in a goroutine of its own. The caller holds the lane, and gives up a slot.
func (s *Service) launch(ctx context.Context, l *lane, session store.Session, turn *agent.Turn) *Run {
	turnCtx, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	run := &Run{turn: turn, session: session, cancel: cancel, done: make(chan struct{})}
	run.followerAtStart = follower{
		service:       s,
		sessionNumber: session.Number,
		feed:          turn.Feed(),
		at:            feed.Cursor{Seq: session.LastSeq},
	}
	s.lanes.retain(session.ID)
	s.lanes.setRun(l, run)
	go func() {
		defer s.lanes.release(l)
		defer cancel(nil)
		turn.Run(turnCtx)
		s.finish(l, run)
	}()
	return run
}

// finish lets go of a turn that has ended or paused, and sees to what comes next in its session.
func (s *Service) finish(l *lane, run *Run) {
	l.Lock()
	defer l.Unlock()
	defer s.slots.free(run.session.Owner)
	s.lanes.setRun(l, nil)
	run.lastSeq.Store(run.turn.LastSeq())
	state := run.turn.Release(s.background)
	switch {
	case state.State == api.TurnWaiting:
		s.approvalAlarm.setFor(time.Now().Add(time.Duration(s.Limits.ApprovalTimeout)))
	case state.State == api.TurnRunning: // It could not store its events, or is being handed over.
		s.retryAlarm.setFor(time.Now().Add(retryDelay))
	case l.hasQueue:
		s.slots.schedule(run.session.Session)
	}
	run.end(state)
	s.lanes.notify(l.sessionID)
}

// scheduleRunnable lines up every session that has a durable turn to start or resume.
func (s *Service) scheduleRunnable() {
	sessions, err := s.Store.RunnableSessions(s.background)
	if err != nil {
		s.retryAlarm.setFor(time.Now().Add(retryDelay))
	}
	for _, session := range sessions {
		s.slots.schedule(session)
	}
}
