package host

import (
	"context"
	"log/slog"
	"sync"

	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/report"
)

// instance is one plugin in one harness.
type instance struct {
	id    string
	log   *slog.Logger
	setup plugin.Setup
	// setUpInCheck says that a check may run the setup.
	setUpInCheck bool

	// These are set once, during Host.Start.
	lifetime      context.Context //nolint:containedctx // It is the plugin's lifetime, not a call's.
	endLifetime   context.CancelFunc
	contributions plugin.Contributions
	queues        []*sinkQueue[plugin.AuditEvent]
	spanQueues    []*sinkQueue[plugin.Span]
	toolSources   []*toolSource

	mu      sync.Mutex
	status  report.Plugin
	running bool
	calls   sync.WaitGroup
}

func newInstance(entry config.PluginEntry, log *slog.Logger) *instance {
	return &instance{
		id:     entry.ID,
		log:    log.With("plugin", entry.ID),
		status: report.Plugin{ID: entry.ID, Required: entry.IsRequired(), State: report.StateStopped},
	}
}

func (in *instance) currentStatus() report.Plugin {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.status
}

// viable reports whether the plugin is enabled and has not failed.
func (in *instance) viable() bool {
	state := in.currentStatus().State
	return state != report.StateDisabled && state != report.StateFailed
}

func (in *instance) setState(state report.State) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.status.State = state
}

func (in *instance) fail(phase report.Phase, reason report.Reason) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.status.State = report.StateFailed
	in.status.Phase = phase
	in.status.Reason = reason
	in.log.Error("plugin failed", "phase", phase, "reason", reason, "required", in.status.Required)
}

func (in *instance) beginLifetime(ctx context.Context) {
	in.lifetime, in.endLifetime = context.WithCancel(context.WithoutCancel(ctx))
	in.running = true
}

func (in *instance) setUp(ctx context.Context, env plugin.Environment, registry *Registry) {
	in.beginLifetime(ctx)
	env.Logger = in.log
	env.Optional = !in.currentStatus().Required
	timeoutCtx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()

	type outcome struct {
		contributions plugin.Contributions
		err           error
	}
	done := make(chan outcome)
	go func() {
		contributions, err := in.setup.Run(in.lifetime, env)
		select {
		case done <- outcome{contributions, err}:
		case <-timeoutCtx.Done(): // The host has given up on this setup, so what it acquired is released here.
			disposeCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), Bound)
			defer cancel()
			_ = in.dispose(disposeCtx, contributions.Disposes)
		}
	}()

	select {
	case <-timeoutCtx.Done():
		in.log.Error("setup did not return in time", "bound", startTimeout.String())
		in.fail(report.PhaseSetup, report.ReasonSetupFailed)
	case out := <-done:
		in.finishSetup(out.contributions, out.err, registry)
	}
}

// finishSetup keeps the contributions even of a setup that failed, whose dispose functions must still run.
func (in *instance) finishSetup(contributions plugin.Contributions, setupErr error, registry *Registry) {
	in.contributions = contributions
	for _, source := range contributions.ToolSources {
		in.toolSources = append(in.toolSources, &toolSource{owner: in, read: source})
	}
	if setupErr != nil {
		in.fail(report.PhaseSetup, report.ReasonSetupFailed)
		return
	}
	if err := registry.add(in); err != nil {
		in.log.Error("contribution refused", "problem", err.Error())
		in.fail(report.PhaseSetup, report.ReasonConflict)
	}
}

func (in *instance) start(ctx context.Context) {
	for _, start := range in.contributions.Starts {
		timeoutCtx, cancel := context.WithTimeout(ctx, startTimeout)
		err := invokeVoid(timeoutCtx, in, func(context.Context) error { return start(in.lifetime) })
		cancel()
		if err != nil {
			in.fail(report.PhaseStart, report.ReasonStartFailed)
			return
		}
	}
}
