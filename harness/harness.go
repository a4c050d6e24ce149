// Package harness runs an agent: a plugin host, a permission gate, and durable sessions. It has no plugins of its own;
// package plugins makes a harness with the built-in ones.
//
// A request that is refused gives an [*api.Error].
package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/oharness/oharness-operator/harness/internal/access"
	"github.com/oharness/oharness-operator/harness/internal/agent"
	"github.com/oharness/oharness-operator/harness/internal/host"
	"github.com/oharness/oharness-operator/harness/internal/metrics"
	"github.com/oharness/oharness-operator/harness/internal/readiness"
	"github.com/oharness/oharness-operator/harness/internal/service"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/report"
)

// maxReportedWarnings keeps a report within the size that the operator reads. [Harness.Context] has all of them.
const maxReportedWarnings = 32

// Harness is one running agent. Its methods may be called concurrently. They act as the admin "token", who sees the
// sessions of all callers and starts turns in its own.
type Harness struct {
	loaded  *loaded
	service *service.Service
	// team is nil in a harness without "access".
	team *access.Authenticator
	// models is nil without [Options.CheckModels].
	models *readiness.Models

	// cleanups run last first.
	cleanups  []func(context.Context) error
	closeOnce sync.Once
	closeErr  error
}

// New resolves and configures the plugins, sets them up, starts them, resumes the durable turns, and ends the others
// that a crash left open. If it fails, with a [*StartError], everything has been rolled back. The harness outlives
// ctx.
func New(ctx context.Context, options Options) (*Harness, error) {
	l, err := load(options)
	if err != nil {
		return nil, err
	}
	if l.missingSkillDirs != nil {
		return nil, l.failed(report.FailureSettings, l.missingSkillDirs)
	}
	h := &Harness{loaded: l}
	if failure, err := h.start(ctx); err != nil {
		err = errors.Join(err, h.Close(ctx))
		return nil, l.failed(failure, err)
	}
	return h, nil
}

func (h *Harness) start(ctx context.Context) (report.Failure, error) {
	l := h.loaded
	env := plugin.Environment{HomeDir: l.options.HomeDir, DataDir: l.options.DataDir, ProjectDir: l.options.ProjectDir}
	if l.policy != nil && l.policy.PublicURL != nil {
		env.PublicURL = l.policy.PublicURL.String()
	}
	if env.DataDir == "" && !l.options.Ephemeral {
		return report.FailureSettings, errors.New("a harness that is not ephemeral needs a data directory")
	}
	sessions, err := h.openData(ctx, &env.DataDir)
	if errors.Is(err, store.ErrLocked) {
		return report.FailureDataLocked, fmt.Errorf("%w, %s", err, env.DataDir)
	} else if err != nil {
		return report.FailureStorage, err
	}

	registry, err := host.NewRegistry(ctx, host.Base{
		EngineTools: agent.OwnTools(), Skills: l.found.Skills, DataDir: env.DataDir,
		Tools: l.options.Tools, ModelProviders: l.options.ModelProviders,
	}, l.log)
	if err != nil {
		return report.FailureSettings, fmt.Errorf("the program's own tools and models: %w", err)
	}
	h.cleanups = append(h.cleanups, l.host.Close)
	if err := l.host.Start(ctx, env, registry); err != nil {
		return report.FailurePlugin, err
	}
	if _, err := registry.Model(l.settings.Model); err != nil {
		return report.FailureUnknownModel, fmt.Errorf("model %q: %w", l.settings.Model, err)
	}
	for _, id := range l.settings.FallbackModels {
		if _, err := registry.Model(id); err != nil {
			return report.FailureUnknownFallback, fmt.Errorf("fallback model %q: %w", id, err)
		}
	}

	if err := l.checkPrices(registry); err != nil {
		return report.FailureUnpricedModel, err
	}
	if l.options.CheckModels {
		h.models = readiness.New(registry, l.modelIDs(), l.log)
		h.cleanups = append(h.cleanups, h.models.Watch(ctx))
	}

	h.service, err = service.New(ctx, agent.Config{
		Model: l.settings.Model, FallbackModels: l.settings.FallbackModels,
		Instructions: slices.Concat([]string{l.settings.Instructions, l.project.Instructions}, l.found.Instructions),
		Limits:       l.settings.Limits,
		Budgets:      l.settings.Budgets,
		AuditEnabled: l.settings.Audit == nil || *l.settings.Audit,
		Policy:       l.policy,
		Readiness:    h.models,
		Gate:         l.gate, Registry: registry, Store: sessions, Log: l.log,
		Metrics: metrics.New(l.host.Status, registry.DroppedAuditEvents),
	}, l.options.Ephemeral)
	if err != nil {
		return report.FailureStorage, err
	}
	h.cleanups = append(h.cleanups, h.service.Close)
	if l.policy != nil {
		h.team = access.NewAuthenticator(ctx, l.policy, sessions, h.service.Audit, l.log)
		h.cleanups = append(h.cleanups, h.team.Close)
	}
	return "", nil
}

// openData opens the store in dir, which it first sets to a temporary directory if it is empty.
func (h *Harness) openData(ctx context.Context, dir *string) (sessions *store.Store, err error) {
	if *dir == "" {
		*dir, err = os.MkdirTemp("", "oharness-")
		if err != nil {
			return nil, err
		}
		h.cleanups = append(h.cleanups, func(context.Context) error { return os.RemoveAll(*dir) })
	}
	sessions, err = store.Open(ctx, *dir, h.loaded.log)
	if err == nil {
		h.cleanups = append(h.cleanups, func(context.Context) error { return sessions.Close() })
	}
	return sessions, err
}

func asToken(ctx context.Context) context.Context { return access.WithCaller(ctx, access.Token) }

// RuntimePluginStatus reports every plugin, in the order of setup.
func (h *Harness) RuntimePluginStatus() []report.Plugin { return h.loaded.host.Status() }

// Report returns the plugins' status with what else an operator is told.
func (h *Harness) Report() report.Report {
	current := h.loaded.report()
	warnings := h.warnings()
	current.Warnings = warnings[:min(len(warnings), maxReportedWarnings)]
	if h.models != nil {
		current.Models = h.models.Report()
	}
	return current
}

func (h *Harness) warnings() []report.Warning {
	warnings := slices.Concat(h.service.Warnings(), h.loaded.found.Warnings)
	if h.team != nil {
		warnings = slices.Concat(h.team.Warnings(), warnings)
	}
	pluginFailed := slices.ContainsFunc(h.RuntimePluginStatus(), func(p report.Plugin) bool {
		return p.State == report.StateFailed
	})
	serverDown := slices.ContainsFunc(warnings, func(w report.Warning) bool {
		return w.Reason == report.WarningServerUnavailable
	})
	if !pluginFailed && !serverDown {
		return warnings
	}
	// A rule may well be for a tool of the part that is missing, which is then the fault to mend.
	matchesNoTool := func(w report.Warning) bool { return w.Reason == report.WarningRuleMatchesNoTool }
	return slices.DeleteFunc(warnings, matchesNoTool)
}

// Failed is closed when a required plugin has exited. The harness goes on without it, but runs no more tools if the
// plugin had a BeforeTool hook. A program that can be started afresh should drain and close it.
func (h *Harness) Failed() <-chan struct{} { return h.loaded.host.Failed() }

// Drain starts no more turns, for good, and waits until none runs or ctx ends. A durable turn finishes its step and is
// left for the next harness on this data directory; in an ephemeral harness it runs on. Questions can still be answered
// meanwhile, and [Harness.Submit] still stores turns unless the harness is ephemeral.
func (h *Harness) Drain(ctx context.Context) error { return h.service.Drain(ctx) }

// Close refuses new turns, pauses the durable ones, interrupts the others, and stops the plugins in reverse order. It
// goes on past errors and may be called again. Waiting for the turns, for the plugins' calls, and for each plugin's
// cleanup takes at most five seconds each, whether or not ctx has ended. A timeout is reported in the error; code that
// ignored it may run on.
func (h *Harness) Close(ctx context.Context) error {
	h.closeOnce.Do(func() {
		for _, cleanup := range slices.Backward(h.cleanups) {
			h.closeErr = errors.Join(h.closeErr, cleanup(ctx))
		}
	})
	return h.closeErr
}
