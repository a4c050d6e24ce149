package host

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/report"
)

// flushBound is the part of a cleanup that audit queues may use, so that a hung sink leaves time to close its file.
const flushBound = Bound - time.Second

// instance is one plugin in one harness.
type instance struct {
	id    string
	log   *slog.Logger
	setup plugin.Setup

	// These are set once, during Host.Start.
	life   context.Context //nolint:containedctx // It is the plugin's lifetime, not a call's.
	end    context.CancelFunc
	made   plugin.Contributions
	queues []*queue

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
			_ = dispose(late, made.Disposes)
		}
	}()

	select {
	case <-bounded.Done():
		in.log.Error("setup did not return in time", "bound", startBound.String())
		in.fail(report.PhaseSetup, report.ReasonSetupFailed)
	case out := <-done:
		in.made = out.made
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

// refuseCalls ends the plugin's context and its calls. It reports whether the plugin was running.
func (in *instance) refuseCalls() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	if !in.running {
		return false
	}
	in.running = false
	in.end()
	return true
}

func (in *instance) awaitCalls(ctx context.Context) error {
	idle := make(chan struct{})
	go func() {
		in.calls.Wait()
		close(idle)
	}()
	select {
	case <-idle:
		return nil
	case <-ctx.Done():
	}
	// The deadline is shared, and another plugin may have used it up.
	select {
	case <-idle:
		return nil
	case <-time.After(10 * time.Millisecond):
		return fmt.Errorf("a call was still running after %s", Bound)
	}
}

// cleanUp flushes the plugin's audit queues and then closes its resources.
func (in *instance) cleanUp(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, Bound)
	defer cancel()
	flush, cancelFlush := context.WithTimeout(ctx, flushBound)
	defer cancelFlush()
	var errs []error
	for _, q := range in.queues {
		errs = append(errs, q.flush(flush))
	}
	done := make(chan error, 1)
	go func() { done <- dispose(ctx, in.made.Disposes) }()
	select {
	case err := <-done:
		errs = append(errs, err)
	case <-ctx.Done():
		errs = append(errs, fmt.Errorf("cleanup timed out after %s", Bound))
	}
	return errors.Join(errs...)
}

func dispose(ctx context.Context, disposes []func(context.Context) error) error {
	var failure error
	for _, release := range slices.Backward(disposes) {
		if _, err := recovering(func() (struct{}, error) { return struct{}{}, release(ctx) }); err != nil {
			failure = errors.New("a dispose function failed")
		}
	}
	return failure
}

// stopped records the end of the plugin. An earlier failure stays in its status.
func (in *instance) stopped(err error) error {
	if in.viable() {
		in.setState(report.StateStopped)
	}
	if err == nil {
		return nil
	}
	if in.viable() {
		in.fail(report.PhaseDispose, report.ReasonStopped)
	} else {
		in.log.Warn("rollback was not clean", "problem", err.Error())
	}
	return fmt.Errorf("stop plugin %q: %w", in.id, err)
}
