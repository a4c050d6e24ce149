package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/oharness/oharness-operator/harness/api"
)

func items[T any](ctx context.Context, c *Client, path string) ([]T, error) {
	list, err := repeatable[api.List[T]](ctx, c, http.MethodGet, path, nil)
	return list.Items, err
}

func call[T any](ctx context.Context, c *Client, method, path string, body any) (reply T, err error) {
	response, err := c.send(ctx, method, path, body, "application/json")
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusNoContent {
		err = json.Unmarshal(data, &reply)
	}
	return reply, err
}

func (c *Client) send(ctx context.Context, method, path string, body any, accept string) (*http.Response, error) {
	var encoded bytes.Buffer
	if body != nil {
		encoder := json.NewEncoder(&encoded)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(c.URL, "/")+path, &encoded)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", accept)
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	if c.User != "" {
		request.Header.Set(api.UserHeader, c.User)
	}
	response, err := cmp.Or(c.HTTP, http.DefaultClient).Do(request)
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return response, err
	}
	defer response.Body.Close()
	var refusal api.ErrorReply
	if json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&refusal) != nil || refusal.Error == nil {
		return nil, foreignReply{method, path, response.StatusCode}
	}
	return nil, refusal.Error
}

// foreignReply is a failure that something in front of the harness has answered with.
type foreignReply struct {
	method, path string
	status       int
}

func (f foreignReply) Error() string {
	return fmt.Sprintf("%s %s: HTTP %d, and not from a harness", f.method, f.path, f.status)
}

// StatusCode lets a caller tell a proxy without a backend from a wrong address.
func (f foreignReply) StatusCode() int { return f.status }

// repeatable is call for a request that does no harm when it arrives twice.
func repeatable[T any](ctx context.Context, c *Client, method, path string, body any) (T, error) {
	return repeat(ctx, c, func() (T, error) { return call[T](ctx, c, method, path, body) })
}

func repeat[T any](ctx context.Context, c *Client, attempt func() (T, error)) (T, error) {
	var pauses *backoff.ExponentialBackOff
	var firstFailure time.Time
	for {
		reply, err := attempt()
		if err == nil || c.RetryFor <= 0 || ctx.Err() != nil || !mayPass(err) {
			return reply, err
		}
		if pauses == nil {
			pauses = newPauses()
			firstFailure = time.Now()
		}
		if time.Since(firstFailure) >= c.RetryFor {
			return reply, err
		}
		select {
		case <-time.After(pauses.NextBackOff()):
		case <-ctx.Done():
			return reply, errors.Join(ctx.Err(), err)
		}
	}
}

func newPauses() *backoff.ExponentialBackOff {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval = 50 * time.Millisecond
	pauses.MaxInterval = time.Second
	return pauses
}

// mayPass reports whether a restart of the harness can cause the error.
func mayPass(err error) bool {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal.Code == api.CodeShuttingDown
	}
	if foreign, ok := errors.AsType[foreignReply](err); ok {
		return foreign.status >= http.StatusInternalServerError
	}
	return true
}
