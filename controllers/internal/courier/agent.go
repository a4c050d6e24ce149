package courier

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/oharness/oharness-operator/controllers/internal/runs"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/client"
)

const (
	// timeout is how long a request may take, unless it waits for a turn.
	timeout = 10 * time.Second
	// maxRequests and maxWaits bound the connections to one agent: for prompt replies, and for waiting on turns.
	maxRequests = 16
	maxWaits    = 128
)

// agent is what the requests to one endpoint share.
type agent struct {
	endpoint  runs.Endpoint
	transport http.RoundTripper
	// users is guarded by the courier's lock.
	users int

	requests, waits, largeReplies chan struct{}
	// pollers counts the running turns for which no wait is free.
	pollers   atomic.Int64
	questions questions

	mu sync.Mutex
	// hung is closed and replaced when a request times out, which spares those in line a timeout each.
	hung chan struct{}
}

func newAgent(endpoint runs.Endpoint, transport http.RoundTripper) *agent {
	return &agent{
		endpoint: endpoint, transport: transport, hung: make(chan struct{}),
		requests: make(chan struct{}, maxRequests), waits: make(chan struct{}, maxWaits),
		largeReplies: make(chan struct{}, 1), questions: questions{lock: make(chan struct{}, 1)},
	}
}

// operation is one or a few requests.
type operation func(context.Context, *client.Client) error

// do carries out an operation when its turn has come. The error is one for a [runs.Reply].
func (a *agent) do(ctx context.Context, op operation) error {
	a.mu.Lock()
	hung := a.hung
	a.mu.Unlock()
	select {
	case a.requests <- struct{}{}:
		defer func() { <-a.requests }()
	case <-hung:
		return noReply(true)
	case <-ctx.Done():
		return noReply(true)
	}
	err := a.within(ctx, timeout, op)
	if errors.Is(err, context.DeadlineExceeded) {
		a.mu.Lock()
		defer a.mu.Unlock()
		close(a.hung)
		a.hung = make(chan struct{})
	}
	return classifyError(ctx, err)
}

func (a *agent) within(ctx context.Context, limit time.Duration, op operation) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	bounded := &boundedReplies{next: a.transport, large: a.largeReplies}
	defer bounded.release()
	return op(ctx, &client.Client{URL: "http://" + a.endpoint.Address, Token: a.endpoint.Token, HTTP: &http.Client{
		Transport: bounded,
		// A pod must not be able to send the operator elsewhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}})
}

func noReply(notSent bool) error {
	return &runs.ConnectionError{Why: fmt.Sprintf("no reply came within %s", timeout), NotSent: notSent}
}

func classifyError(ctx context.Context, err error) error {
	if _, refused := errors.AsType[*api.Error](err); refused || err == nil {
		return err
	}
	switch {
	case errors.Is(err, errNotConnected):
		return &runs.ConnectionError{Why: errNotConnected.Error(), NotSent: true}
	case errors.Is(err, errReplyTooLarge):
		return &runs.ConnectionError{Why: errReplyTooLarge.Error()}
	case errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil:
		return noReply(false)
	default: // The error may quote a malformed reply, so it is cut.
		log.FromContext(ctx).Error(fmt.Errorf("%.300s", err.Error()), "a request to the agent failed")
		return &runs.ConnectionError{Why: "the request failed, and the operator's log has the error"}
	}
}
