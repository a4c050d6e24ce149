// Package agent runs one turn: the loop between the model and its tools, the permission checks, and the questions that
// it asks. A turn that is resumed is the same loop, which first reads from the log how far it had come. Package service
// decides which turn runs when.
package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/internal/access"
	"github.com/oharness/oharness-operator/harness/internal/attachment"
	"github.com/oharness/oharness-operator/harness/internal/feed"
	"github.com/oharness/oharness-operator/harness/internal/gate"
	"github.com/oharness/oharness-operator/harness/internal/host"
	"github.com/oharness/oharness-operator/harness/internal/metrics"
	"github.com/oharness/oharness-operator/harness/internal/readiness"
	"github.com/oharness/oharness-operator/harness/internal/spend"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/lrucache"
)

// Config is what all turns of a harness share.
type Config struct {
	Model          string
	FallbackModels []string
	// Instructions are the sections of the system prompt that never change.
	Instructions []string
	Limits       config.Limits
	Budgets      []config.Budget
	AuditEnabled bool
	// Policy is nil in a harness without "access".
	Policy *access.Policy
	// Readiness is nil in a harness that does not report on its models.
	Readiness *readiness.Models

	Gate     *gate.Gate
	Registry *host.Registry
	Store    *store.Store
	Metrics  *metrics.Metrics
	Log      *slog.Logger
}

// Runner runs the turns of one harness. Its caller sees to it that a session has one writer at a time.
type Runner struct {
	Config
	Feeds  feed.Feeds
	Ledger *spend.Ledger

	questions   liveQuestions
	health      modelHealth
	transcripts *lrucache.Cache[cachedTranscript]
	// lastAttempt is held by the one turn that is making its last attempt to get past a crash.
	lastAttempt chan struct{}
	// imageRoom bounds the images of all model calls that are under way.
	imageRoom attachment.Room

	handover     chan struct{}
	handoverOnce sync.Once
}

// NewRunner returns a runner, which calls onQuestion when a running turn of a session begins to wait for a person.
func NewRunner(cfg Config, onQuestion func(sessionID string)) *Runner {
	cfg.Limits.MaxSteps = cmp.Or(cfg.Limits.MaxSteps, 50)
	cfg.Limits.MaxTokensPerTurn = cmp.Or(cfg.Limits.MaxTokensPerTurn, 500_000)
	cfg.Limits.TurnTimeout = cmp.Or(cfg.Limits.TurnTimeout, config.Duration(30*time.Minute))
	cfg.Limits.ApprovalTimeout = cmp.Or(cfg.Limits.ApprovalTimeout, config.Duration(24*time.Hour))
	r := &Runner{
		Config:      cfg,
		questions:   liveQuestions{onOpen: onQuestion},
		transcripts: newTranscriptCache(),
		lastAttempt: make(chan struct{}, 1),
		handover:    make(chan struct{}),
	}
	r.Ledger = spend.NewLedger(
		spend.Config{Budgets: cfg.Budgets, Store: cfg.Store, Metrics: cfg.Metrics, CallsOf: r.callsOf})
	return r
}

// HandOver has each durable turn finish the step that it is in, and then pause for the next process.
func (r *Runner) HandOver() { r.handoverOnce.Do(func() { close(r.handover) }) }

// ModelOf returns the model that a session's turns use.
func (r *Runner) ModelOf(session store.Session) (*host.Model, error) {
	return r.Registry.Model(cmp.Or(session.Model, r.Model))
}

// ShownName returns a caller's name as clients and audit sinks get it. Without "access", the token goes unnamed.
func (r *Runner) ShownName(caller string) string {
	if r.Policy == nil && caller == plugin.TokenCaller {
		return ""
	}
	return caller
}

// asOwner returns the context in which plugins work for a session.
func asOwner(ctx context.Context, session store.Session) context.Context {
	return plugin.WithCaller(ctx, plugin.Caller{Name: session.Owner})
}

// NewID returns a random id that begins with the prefix.
func NewID(prefix string) string { return prefix + "_" + strings.ToLower(rand.Text()) }
