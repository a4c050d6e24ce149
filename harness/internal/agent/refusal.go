package agent

import (
	"context"
	"errors"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/plugin"
)

// refusedError is the error of a sound call that a hook, the gate or a person has kept from running.
type refusedError struct{ error }

func (e refusedError) Unwrap() error { return e.error }

// asRefusal marks the error of a hook or of the gate, unless it only says that the turn has stopped.
func asRefusal(ctx context.Context, err error) error {
	if err == nil || errors.Is(err, errPaused) || ctx.Err() != nil && errors.Is(err, context.Cause(ctx)) {
		return err
	}
	return refusedError{err}
}

// notRunResult returns the result of a call that is not run.
func (c pendingCall) notRunResult(why error) store.Record {
	result := c.result(notRun(why), true)
	_, result.Refused = errors.AsType[refusedError](why)
	return result
}

// wasDenied reports whether the call's request for approval was denied, dismissed or left to expire.
func (c pendingCall) wasDenied() bool {
	if c.approval == nil {
		return false
	}
	outcome := c.approval.Outcome
	return outcome == api.OutcomeDenied || outcome == api.OutcomeCancelled || outcome == api.OutcomeExpired
}

// isRefusedConnection reports whether an account was not connected for want of a person's consent.
func isRefusedConnection(err error) bool {
	return errors.Is(err, plugin.ErrUnattended) || errors.Is(err, plugin.ErrDeclined) ||
		errors.Is(err, plugin.ErrConnectTimeout)
}
