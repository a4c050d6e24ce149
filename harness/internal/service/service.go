// Package service is the one way in to sessions and turns. It starts, queues, resumes, answers and cancels turns, and
// package agent runs them. The HTTP server and the embedding API only call it, with a context that names the caller.
package service

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/agent"
	"github.com/oharness/oharness-operator/harness/internal/attachment"
	"github.com/oharness/oharness-operator/harness/internal/host"
	"github.com/oharness/oharness-operator/harness/internal/search"
)

// Service owns the sessions of one harness.
type Service struct {
	// Uploads bounds the large request bodies that all routes hold at once.
	Uploads attachment.Room
	agent.Config
	runner *agent.Runner
	index  *search.Index
	// ephemeral says that no process comes after this one, so that turns cannot be handed over.
	ephemeral bool
	// background is the context of work that no request waits for.
	background context.Context //nolint:containedctx // It is never cancelled, and only carries values.
	closed     chan struct{}

	lanes lanes
	slots slots

	approvalAlarm, retentionAlarm, temporaryAlarm, retryAlarm alarm
}

// New returns a service, after ending the turns that a crash left open and setting the durable ones going again.
func New(ctx context.Context, cfg agent.Config, ephemeral bool) (*Service, error) {
	s := &Service{ephemeral: ephemeral, background: context.WithoutCancel(ctx), closed: make(chan struct{})}
	s.runner = agent.NewRunner(cfg, s.lanes.notify)
	s.Config = s.runner.Config
	s.index = search.Open(ctx, s.Store, s.Log)
	s.slots.start = s.runNext
	s.slots.isShared = cfg.Policy != nil
	s.approvalAlarm.ring = s.expireApprovals
	s.retentionAlarm.ring = s.deleteIdleSessions
	s.temporaryAlarm.ring = s.deleteTemporarySessions
	s.retryAlarm.ring = s.scheduleRunnable
	if err := s.runner.Ledger.Load(ctx); err != nil { // Sessions must stay within reach, to be read or deleted.
		s.Log.Error("spend cannot be read, and budgets admit no model call until it can", "error", err)
	}
	if err := s.settleAll(ctx); err != nil {
		return nil, fmt.Errorf("look for interrupted turns: %w", err)
	}
	s.Metrics.WatchTurns(func(state api.TurnState) (int, error) { return s.Store.CountTurns(s.background, state) })
	s.scheduleRunnable()
	s.approvalAlarm.setFor(time.Now())
	s.temporaryAlarm.setFor(time.Now())
	if s.Limits.SessionTTL > 0 {
		s.retentionAlarm.setFor(time.Now())
	}
	return s, nil
}

// Tools returns the tools that an agent is offered.
func (s *Service) Tools() []*host.Tool { return s.runner.Tools() }

// PreviewPrompt returns the system prompt that the caller's turn in a new session would get.
func (s *Service) PreviewPrompt(ctx context.Context) []host.PromptPart {
	return s.runner.PreviewPrompt(ctx)
}

// Drain starts no more turns, and waits until none runs or ctx ends. A durable turn finishes its step and is left for
// the next process, as is one that arrives meanwhile. In an ephemeral harness, those that were accepted run on.
func (s *Service) Drain(ctx context.Context) error {
	s.slots.refuseNewTurns()
	if !s.ephemeral {
		s.slots.stopScheduling()
		s.runner.HandOver()
	}
	select {
	case <-s.slots.idle():
		return nil
	case <-ctx.Done():
		return fmt.Errorf("wait for running turns: %w", ctx.Err())
	}
}

// Close stops the running turns and waits for them, within a bound. It is called once.
func (s *Service) Close(ctx context.Context) error {
	defer close(s.closed)
	defer s.index.Close()
	s.slots.refuseNewTurns()
	s.slots.stopScheduling()
	s.lanes.stopRuns(agent.ErrStopped)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), host.Bound)
	defer cancel()
	for _, a := range []*alarm{&s.approvalAlarm, &s.retentionAlarm, &s.temporaryAlarm, &s.retryAlarm} {
		a.stop(ctx)
	}
	return s.Drain(ctx)
}

// HasCode reports whether an error is a refusal with that code.
func HasCode(err error, code api.Code) bool {
	refusal, ok := errors.AsType[*api.Error](err)
	return ok && refusal.Code == code
}
