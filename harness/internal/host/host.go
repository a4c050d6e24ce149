// Package host runs the plugins of one harness: it resolves them, sets them up, keeps what they contribute, guards
// every call into them, and undoes all of it. No error text of a plugin leaves this package unless the contract says
// so.
package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/report"
)

const (
	// Bound limits the wait for the plugins' running calls at shutdown, and then each plugin's cleanup.
	Bound = 5 * time.Second
	// startTimeout limits one setup or start function, so that a hung optional plugin cannot keep the harness down.
	startTimeout = time.Minute
)

// Host owns the plugins of one harness.
type Host struct {
	instances []*instance
	registry  *Registry

	closeOnce sync.Once
	closeErr  error

	watchers sync.WaitGroup
	failOnce sync.Once
	failed   chan struct{}
}

// Status reports every plugin, in the order of setup.
func (h *Host) Status() []report.Plugin {
	status := make([]report.Plugin, len(h.instances))
	for i, in := range h.instances {
		status[i] = in.currentStatus()
	}
	return status
}

// Err names the required plugins that have failed.
func (h *Host) Err() error {
	var errs []error
	for _, p := range h.Status() {
		if p.Required && p.State == report.StateFailed {
			errs = append(errs, fmt.Errorf("required plugin %q failed in phase %s: %s", p.ID, p.Phase, p.Reason))
		}
	}
	return errors.Join(errs...)
}

// Start runs all setups and then all starts, adding the contributions to the registry. A plugin that fails is rolled
// back. If it was required, Start stops with an error, and the caller closes the host to roll back the rest.
// The plugins outlive ctx, which bounds only this call.
func (h *Host) Start(ctx context.Context, env plugin.Environment, registry *Registry) error {
	h.registry = registry
	phases := []func(*instance){
		func(in *instance) { in.setUp(ctx, env, registry) },
		func(in *instance) { in.start(ctx) },
	}
	for _, phase := range phases {
		for _, in := range h.instances {
			if err := h.Err(); err != nil {
				return err
			}
			if !in.viable() {
				continue
			}
			phase(in)
			if !in.viable() {
				_ = h.stop(ctx, in) // It is logged, and the failure that caused it is the one to report.
			}
		}
	}
	if err := errors.Join(h.Err(), ctx.Err()); err != nil {
		return err
	}
	for _, in := range h.instances {
		if in.viable() {
			in.setState(report.StateActive)
			h.watchers.Go(func() { h.stopOnExit(ctx, in) })
		}
	}
	return nil
}

// stopOnExit stops a plugin that exits.
func (h *Host) stopOnExit(ctx context.Context, in *instance) {
	select {
	case <-in.contributions.Exited:
	case <-in.lifetime.Done():
	}
	if in.lifetime.Err() != nil {
		return
	}
	if in.currentStatus().Required && in.hasBeforeToolHook() {
		h.registry.exitedGuard.Store(in)
	}
	in.fail(report.PhaseRun, report.ReasonExited)
	if in.currentStatus().Required {
		h.failOnce.Do(func() { close(h.failed) })
	}
	_ = h.stop(ctx, in) // It is logged, and the exit is the failure to report.
}

// Failed is closed when a required plugin has exited.
func (h *Host) Failed() <-chan struct{} { return h.failed }

// Close stops every plugin. It goes on past errors, and a second call returns what the first did.
func (h *Host) Close(ctx context.Context) error {
	h.closeOnce.Do(func() {
		h.closeErr = h.stop(ctx, h.instances...)
		h.watchers.Wait()
	})
	return h.closeErr
}

// stop cancels the calls of all the plugins and waits for them, withdraws their contributions, and then closes their
// resources, last plugin first. The bounds are its own: ctx having ended is no reason to skip a cleanup.
func (h *Host) stop(ctx context.Context, instances ...*instance) error {
	ctx = context.WithoutCancel(ctx)
	var running []*instance
	for _, in := range slices.Backward(instances) {
		wasRunning := in.refuseCalls()
		if wasRunning {
			running = append(running, in)
		}
	}
	drain, cancel := context.WithTimeout(ctx, Bound)
	defer cancel()
	errs := make([]error, len(running))
	for i, in := range running {
		errs[i] = in.awaitCalls(drain)
		h.registry.remove(in)
	}
	for i, in := range running {
		cleanupErr := in.cleanUp(ctx)
		errs[i] = in.recordStop(errors.Join(errs[i], cleanupErr))
	}
	return errors.Join(errs...)
}
