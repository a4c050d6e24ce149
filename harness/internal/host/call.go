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
	if !in.admit() {
		return zero, ErrStopped
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(in.life, cancel)()

	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		defer in.calls.Done()
		value, err := recovering(in.log, func() (T, error) { return fn(ctx) })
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

// run is invoke for a function without a result.
func run(ctx context.Context, in *instance, fn func(context.Context) error) error {
	_, err := invoke(ctx, in, func(ctx context.Context) (struct{}, error) { return struct{}{}, fn(ctx) })
	return err
}

func (in *instance) admit() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.running {
		in.calls.Add(1)
	}
	return in.running
}

func recovering[T any](log *slog.Logger, fn func() (T, error)) (value T, err error) {
	defer func() {
		if recovered := recover(); recovered != nil {
			stack.LogPanic(log, recovered)
			err = ErrPanicked
		}
	}()
	return fn()
}
