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

	// These are set once, during Host.Start.
	life        context.Context //nolint:containedctx // It is the plugin's lifetime, not a call's.
	end         context.CancelFunc
	made        plugin.Contributions
	queues      []*queue
	toolSources []*toolSource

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

func (in *instance) report() report.Plugin {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.status
}

// viable reports whether the plugin is enabled and has not failed.
func (in *instance) viable() bool {
	state := in.report().State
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
	in.status.State, in.status.Phase, in.status.Reason = report.StateFailed, phase, reason
	in.log.Error("plugin failed", "phase", phase, "reason", reason, "required", in.status.Required)
}

func (in *instance) open(ctx context.Context) {
	in.life, in.end = context.WithCancel(context.WithoutCancel(ctx))
	in.running = true
}

func (in *instance) setUp(ctx context.Context, env plugin.Environment, registry *Registry) {
	in.open(ctx)
	env.Logger = in.log
	env.Optional = !in.report().Required
	bounded, cancel := context.WithTimeout(ctx, startBound)
	defer cancel()

	type outcome struct {
		made plugin.Contributions
		err  error
	}
	done := make(chan outcome)
	go func() {
		made, err := in.setup.Run(in.life, env)
		select {
		case done <- outcome{made, err}:
		case <-bounded.Done(): // The host has given up on this setup, so what it acquired is released here.
			late, cancel := context.WithTimeout(context.WithoutCancel(ctx), Bound)
			defer cancel()
			_ = in.dispose(late, made.Disposes)
		}
	}()

	select {
	case <-bounded.Done():
		in.log.Error("setup did not return in time", "bound", startBound.String())
		in.fail(report.PhaseSetup, report.ReasonSetupFailed)
	case out := <-done:
		in.made = out.made
		for _, source := range in.made.ToolSources {
			in.toolSources = append(in.toolSources, &toolSource{owner: in, read: source})
		}
		if out.err != nil {
			in.fail(report.PhaseSetup, report.ReasonSetupFailed)
		} else if err := registry.add(in); err != nil {
			in.log.Error("contribution refused", "problem", err.Error())
			in.fail(report.PhaseSetup, report.ReasonConflict)
		}
	}
}

func (in *instance) start(ctx context.Context) {
	for _, start := range in.made.Starts {
		bounded, cancel := context.WithTimeout(ctx, startBound)
		err := run(bounded, in, func(context.Context) error { return start(in.life) })
		cancel()
		if err != nil {
			in.fail(report.PhaseStart, report.ReasonStartFailed)
			return
		}
	}
}
