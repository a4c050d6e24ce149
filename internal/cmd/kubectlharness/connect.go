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

// connect returns a client that has been heard by the harness.
func (a *app) connect(ctx context.Context, name string) (*client.Client, error) {
	c := &client.Client{URL: a.url, Token: os.Getenv("OHARNESS_TOKEN")}
	if a.tokenFile != "" {
		data, err := os.ReadFile(a.tokenFile)
		if err != nil {
			return nil, err
		}
		c.Token = string(document.Text(data))
	}
	c.Token = strings.TrimSpace(c.Token)
	hello := func() error {
		_, err := c.Models(ctx)
		return err
	}
	if a.url != "" {
		if origin.Of(a.url) == "" {
			return nil, errors.New("--url must be an http or https address")
		}
		if err := hello(); codeOf(err) != api.CodeUnauthorized {
			return c, err
		} else if c.Token != "" || name == "" {
			return nil, errors.New("the harness needs its token: give --token-file, $OHARNESS_TOKEN, or the NAME of its Harness")
		}
	}
	k, err := a.kube()
	if err != nil {
		return nil, err
	}
	if c.User = k.user(ctx); a.url == "" {
		c.URL, c.HTTP = "http://localhost", &http.Client{Transport: &http.Transport{DialContext: (&tunnel{kube: k, name: name}).dial, DisableKeepAlives: true}}
	}
	return c, a.patiently(ctx, func() (err error) {
		if c.Token == "" {
			c.Token, err = k.token(ctx, name)
		}
		if err != nil {
			return err
		}
		return hello()
	})
}

func codeOf(err error) api.Code {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal.Code
	}
	return ""
}

// patiently repeats a request that is safe to repeat, for as long as the harness is between two pods.
func (a *app) patiently(ctx context.Context, request func() error) error {
	for began, told := time.Now(), false; ; told = true {
		err := request()
		if failed, ok := errors.AsType[*url.Error](err); ok {
			err = failed.Err // The URL is the tunnel's, and means nothing to the user.
		}
		switch {
		case err == nil && told:
			a.note("Connected.")
			return nil
		case !passes(err) || ctx.Err() != nil:
			return err
		case time.Since(began) > a.patience:
			return fmt.Errorf("gave up after %s: %w", a.patience, err)
		case !told:
			a.note("Waiting for the harness (%v).", err)
		}
		select {
		case <-time.After(500 * time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func passes(err error) bool {
	_, network := errors.AsType[*net.OpError](err)
	code := codeOf(err)
	return network || errors.Is(err, errNotServing) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		code == api.CodeShuttingDown || code == api.CodeTooManyTurns
}
