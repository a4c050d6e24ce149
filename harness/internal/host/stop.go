package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/oharness/oharness-operator/harness/report"
)

// flushTimeout is the part of a cleanup that audit queues may use, so that a hung sink leaves time to close its file.
const flushTimeout = Bound - time.Second

// lateCallGrace is how long a plugin's calls are awaited once the shared deadline has passed.
const lateCallGrace = 10 * time.Millisecond

// refuseCalls ends the plugin's context and its calls. It reports whether the plugin was running.
func (in *instance) refuseCalls() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	if !in.running {
		return false
	}
	in.running = false
	in.endLifetime()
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
	case <-time.After(lateCallGrace):
		return fmt.Errorf("a call was still running after %s", Bound)
	}
}

// cleanUp flushes the plugin's queues and then closes its resources.
func (in *instance) cleanUp(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, Bound)
	defer cancel()
	flush, cancelFlush := context.WithTimeout(ctx, flushTimeout)
	defer cancelFlush()
	var errs []error
	for _, q := range in.queues {
		errs = append(errs, q.flush(flush))
	}
	for _, q := range in.spanQueues {
		errs = append(errs, q.flush(flush))
	}
	done := make(chan error, 1)
	go func() { done <- in.dispose(ctx, in.contributions.Disposes) }()
	select {
	case err := <-done:
		errs = append(errs, err)
	case <-ctx.Done():
		errs = append(errs, fmt.Errorf("cleanup timed out after %s", Bound))
	}
	return errors.Join(errs...)
}

func (in *instance) dispose(ctx context.Context, disposes []func(context.Context) error) error {
	var failure error
	for _, release := range slices.Backward(disposes) {
		if err := withRecoverVoid(in.log, func() error { return release(ctx) }); err != nil {
			failure = errors.New("a dispose function failed")
		}
	}
	return failure
}

// recordStop records the end of the plugin. An earlier failure stays in its status.
func (in *instance) recordStop(err error) error {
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
