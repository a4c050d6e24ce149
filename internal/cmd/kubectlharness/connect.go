package kubectlharness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/client"
	"github.com/oharness/oharness-operator/internal/document"
	"github.com/oharness/oharness-operator/internal/origin"
)

const retryDelay = 500 * time.Millisecond

// connect returns a client once the harness has answered it.
func (a *app) connect(ctx context.Context, name string) (*client.Client, error) {
	c := &client.Client{URL: a.url, Token: strings.TrimSpace(os.Getenv("OHARNESS_TOKEN"))}
	if a.tokenFile != "" {
		token, err := document.ReadSecret(a.tokenFile)
		if err != nil {
			return nil, err
		}
		c.Token = token
	}
	ping := func() error {
		_, err := c.Models(ctx)
		return err
	}
	if a.url != "" {
		if origin.Of(a.url) == "" {
			return nil, errors.New("--url must be an http or https address")
		}
		err := ping()
		if isTransient(err) && a.awaitsURL || isGatewayError(err) {
			err = a.withRetry(ctx, ping)
		}
		if codeOf(err) != api.CodeUnauthorized {
			return c, err
		}
		if c.Token != "" || name == "" {
			return nil, errors.New("the harness needs its token: " +
				"give --token-file, $OHARNESS_TOKEN, or the NAME of its Harness")
		}
	}
	k, err := a.kube()
	if err != nil {
		return nil, err
	}
	c.User = k.user(ctx)
	if a.url == "" {
		c.URL = "http://localhost"
		c.HTTP = (&tunnel{kube: k, name: name}).httpClient()
	}
	return c, a.withRetry(ctx, func() (err error) {
		if c.Token == "" {
			c.Token, err = k.token(ctx, name)
		}
		if err != nil {
			return err
		}
		return ping()
	})
}

func codeOf(err error) api.Code {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal.Code
	}
	return ""
}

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
