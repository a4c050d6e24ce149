// Package agent is the engine: sessions, turns, the loop between model and tools, and the questions that it asks.
package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/internal/feed"
	"github.com/oharness/oharness-operator/harness/internal/gate"
	"github.com/oharness/oharness-operator/harness/internal/host"
	"github.com/oharness/oharness-operator/harness/internal/metrics"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/internal/lrucache"
)

// maxTurns is how many turns may run at once.
const maxTurns = 512

// Config is what an engine is made from.
type Config struct {
	Model string
	// Instructions are the sections of the system prompt that never change.
	Instructions []string
	Limits       config.Limits
	Audit        bool

	Gate     *gate.Gate
	Registry *host.Registry
	Store    *store.Store
	Metrics  *metrics.Metrics
	Log      *slog.Logger
}

// Engine runs the turns of one harness.
type Engine struct {
	Config
	questions   questions
	feeds       feed.Feeds
	transcripts *lrucache.Cache[cachedTranscript]
	closed      chan struct{}
	// active counts the entries of busy, until their outcome is published.
	active sync.WaitGroup

	mu       sync.Mutex
	draining bool
	// busy holds the one user of each session: a turn or a deletion.
	busy map[string]*Run
	// running counts the turns among them.
	running int
}

// New returns an engine, after ending the turns that a crash left open.
func New(ctx context.Context, cfg Config) (*Engine, error) {
	cfg.Limits = config.Limits{
		MaxSteps:         cmp.Or(cfg.Limits.MaxSteps, 50),
		MaxTokensPerTurn: cmp.Or(cfg.Limits.MaxTokensPerTurn, 500_000),
		TurnTimeout:      cmp.Or(cfg.Limits.TurnTimeout, config.Duration(30*time.Minute)),
	}
	e := &Engine{Config: cfg, transcripts: newTranscriptCache(), closed: make(chan struct{}), busy: map[string]*Run{}}
	open, err := e.Store.OpenSessions(ctx)
	if err != nil {
		return nil, fmt.Errorf("look for interrupted turns: %w", err)
	}
	for i := range open {
		// A full disk must not keep the harness down: deleting sessions is a way to free it.
		if err := e.endOpenTurn(ctx, &open[i]); err != nil {
			e.Log.Warn("an interrupted turn stays open until its session's next one", "session", open[i].ID, "error",
				err)
		}
	}
	return e, nil
}

// Drain refuses new turns, and waits for the running ones or for ctx.
func (e *Engine) Drain(ctx context.Context) error {
	e.mu.Lock()
	e.draining = true
	e.mu.Unlock()
	idle := make(chan struct{})
	go func() {
		e.active.Wait()
		close(idle)
	}()
	select {
	case <-idle:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("wait for running turns: %w", ctx.Err())
	}
}

// Close interrupts the running turns and waits for them, within a bound. It is called once.
func (e *Engine) Close(ctx context.Context) error {
	defer close(e.closed)
	e.mu.Lock()
	e.draining = true
	for _, run := range e.busy {
		run.cancel(api.CodeInterrupted.Errorf("the harness stopped during the turn"))
	}
	e.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), host.Bound)
	defer cancel()
	return e.Drain(ctx)
}

// claim makes the run the one user of its session. The caller calls release and then active.Done.
func (e *Engine) claim(sessionID string, run *Run) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case e.draining:
		return api.CodeShuttingDown.Errorf("the harness is shutting down; try again shortly")
	case e.busy[sessionID] != nil:
		return api.CodeSessionBusy.Errorf("the session has a running turn; wait for it or cancel it")
	case run.isTurn() && e.running >= maxTurns:
		return api.CodeTooManyTurns.Errorf("%d turns are running, which is the limit; try again shortly", maxTurns)
	case run.isTurn():
		e.running++
	}
	e.busy[sessionID] = run
	e.active.Add(1)
	return nil
}

// release frees a session. What publishEnd publishes comes before anything of the session's next turn.
func (e *Engine) release(sessionID string, publishEnd func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.busy[sessionID].isTurn() {
		e.running--
	}
	delete(e.busy, sessionID)
	publishEnd()
}

func (e *Engine) runOf(sessionID string) *Run {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.busy[sessionID]
}

func newID(prefix string) string { return prefix + "_" + strings.ToLower(rand.Text()) }
