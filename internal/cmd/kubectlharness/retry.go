package kubectlharness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
)

const retryDelay = 500 * time.Millisecond

// withRetry repeats a request that is safe to repeat, for as long as the harness is between two pods.
func (a *app) withRetry(ctx context.Context, request func() error) error {
	began := time.Now()
	for {
		err := request()
		if failed, ok := errors.AsType[*url.Error](err); ok {
			err = failed.Err // The URL is the tunnel's, and means nothing to the user.
		}
		switch {
		case err == nil:
			a.noteConnected()
			return nil
		case !isTransient(err) || ctx.Err() != nil:
			return err
		case time.Since(began) > a.maxWait:
			a.waiting.Store(false)
			return fmt.Errorf("gave up after %s: %w", a.maxWait, err)
		}
		a.noteWaiting(err)
		if err := awaitRetry(ctx); err != nil {
			return err
		}
	}
}

func awaitRetry(ctx context.Context) error {
	select {
	case <-time.After(retryDelay):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// noteWaiting speaks once, however many requests find the harness away.
func (a *app) noteWaiting(cause error) {
	wasWaiting := a.waiting.Swap(true)
	if !wasWaiting {
		a.note("Waiting for the harness (%v).", cause)
	}
}

func (a *app) noteConnected() {
	wasWaiting := a.waiting.Swap(false)
	if wasWaiting {
		a.note("Connected.")
	}
}

func codeOf(err error) api.Code {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal.Code
	}
	return ""
}

func isTransient(err error) bool {
	_, network := errors.AsType[*net.OpError](err)
	code := codeOf(err)
	return network || errors.Is(err, errNotServing) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		code == api.CodeShuttingDown || code == api.CodeTooManyTurns || isGatewayError(err)
}

// isGatewayError reports whether a proxy, such as an Ingress, has answered for a harness that it cannot reach.
func isGatewayError(err error) bool {
	var reply interface{ StatusCode() int }
	return errors.As(err, &reply) &&
		reply.StatusCode() >= http.StatusBadGateway && reply.StatusCode() <= http.StatusGatewayTimeout
}

// mayHaveArrived reports whether the harness can have acted on a request that failed.
func mayHaveArrived(err error) bool {
	network, ok := errors.AsType[*net.OpError](err)
	neverSent := ok && network.Op == "dial" || errors.Is(err, errNotServing)
	return codeOf(err) == "" && !neverSent
}
