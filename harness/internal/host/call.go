package host

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/oharness/oharness-operator/harness/internal/stack"
)

// Errors of a call into a plugin.
var (
	ErrStopped = errors.New("its plugin has stopped")
	// ErrPanicked stands in for the panic's value, which may hold a secret.
	ErrPanicked = errors.New("it panicked")
	// ErrAbandoned means that the call ignored its cancellation and may still be running.
	ErrAbandoned = errors.New("it did not stop when it was cancelled, so its outcome is unknown")
)

// abandonAfter is how long a cancelled call has to return before its caller goes on without it.
const abandonAfter = 2 * time.Second

// invoke is the one way into a running plugin. The context that fn gets also ends when the plugin stops.
func invoke[T any](ctx context.Context, in *instance, fn func(context.Context) (T, error)) (T, error) {
	var zero T
	admitted := in.beginCall()
	if !admitted {
		return zero, ErrStopped
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stopWatching := context.AfterFunc(in.lifetime, cancel)
	defer stopWatching()

	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		defer in.calls.Done()
		value, err := withRecover(in.log, func() (T, error) { return fn(ctx) })
		done <- outcome{value, err}
	}()
	select {
	case out := <-done:
		return out.value, out.err
	case <-ctx.Done():
	}
	select {
	case out := <-done:
		return out.value, out.err
	case <-time.After(abandonAfter):
		return zero, ErrAbandoned
	}
}

// invokeVoid is invoke for a function without a result.
func invokeVoid(ctx context.Context, in *instance, fn func(context.Context) error) error {
	_, err := invoke(ctx, in, func(ctx context.Context) (struct{}, error) { return struct{}{}, fn(ctx) })
	return err
}

// beginCall counts a call, unless the plugin has stopped. The caller ends it with in.calls.Done.
func (in *instance) beginCall() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.running {
		in.calls.Add(1)
	}
	return in.running
}

// withRecover logs a panic of fn and returns it as [ErrPanicked].
func withRecover[T any](log *slog.Logger, fn func() (T, error)) (value T, err error) {
	defer func() {
		if recovered := recover(); recovered != nil {
			stack.LogPanic(log, recovered)
			err = ErrPanicked
		}
	}()
	return fn()
}

// withRecoverVoid is withRecover for a function without a result.
func withRecoverVoid(log *slog.Logger, fn func() error) error {
	_, err := withRecover(log, func() (struct{}, error) { return struct{}{}, fn() })
	return err
}
