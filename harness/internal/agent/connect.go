package agent

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"sync"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/host"
	"github.com/oharness/oharness-operator/harness/plugin"
)

const (
	connectTimeout = 10 * time.Minute
	maxService     = 128
)

// errConnected ends the wait of a connect question that has had its way.
var errConnected = errors.New("connected")

// connectFor returns a call's Connect, and the function that ends it and returns its last error. After that, a tool
// that has ignored its cancellation can no longer write to the turn.
func (a *agent) connectFor(
	turn context.Context, tool *host.Tool, call api.ToolCall,
) (connect func(context.Context, plugin.Connection) error, over func() error) {
	callCtx, end := context.WithCancel(turn)
	var asking sync.Mutex
	var lastErr error
	connect = func(ctx context.Context, c plugin.Connection) (err error) {
		asking.Lock()
		defer asking.Unlock()
		defer func() { lastErr = err }()
		switch {
		case callCtx.Err() != nil:
			return context.Cause(callCtx)
		case c.Service == "" || c.Link == nil || c.Wait == nil:
			return errors.New("a connection needs a Service, a Link and a Wait")
		case !a.Interactive:
			return plugin.ErrUnattended
		}
		waiting, stop := context.WithTimeoutCause(callCtx, connectTimeout, plugin.ErrConnectTimeout)
		defer stop()
		defer context.AfterFunc(ctx, stop)()
		return a.awaitConnection(waiting, callCtx, call, tool.Guard(c))
	}
	return connect, func() error {
		end()
		asking.Lock()
		defer asking.Unlock()
		return lastErr
	}
}

func (a *agent) awaitConnection(ctx, callCtx context.Context, call api.ToolCall, c plugin.Connection) error {
	var waiting sync.WaitGroup
	defer waiting.Wait()
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	link := func(request context.Context) (string, error) {
		address, err := c.Link(request)
		if err == nil && address != "" && !isWebAddress(address) {
			err = errors.New("the link is not a web address")
		}
		if err != nil && request.Err() == nil { // A person who has closed the page may try again.
			end(err)
		}
		return address, err
	}
	q := a.ask(ctx, a.openingOf(api.Interaction{
		Kind:    api.KindConnect,
		CallID:  call.ID,
		Tool:    call.Tool,
		Input:   call.Input,
		Service: truncate(c.Service, maxService),
	}), link)
	waiting.Go(func() { end(cmp.Or(c.Wait(ctx), errConnected)) })
	waiting.Go(func() {
		select {
		case <-a.handover():
			end(errConnectInterrupted)
		case <-ctx.Done():
		}
	})

	answer, cancelled := q.await(ctx)
	outcome, err := api.OutcomeFailed, context.Cause(ctx)
	switch {
	case cancelled:
		outcome, err = api.OutcomeCancelled, plugin.ErrDeclined
	case callCtx.Err() != nil:
		outcome = outcomeOfStopped(context.Cause(callCtx))
	case errors.Is(err, errConnectInterrupted):
		outcome = api.OutcomeInterrupted
	case errors.Is(err, errConnected):
		outcome, err = api.OutcomeConnected, nil
	case errors.Is(err, plugin.ErrConnectTimeout):
		outcome = api.OutcomeExpired
	}
	q.close(ctx, outcome, answer)
	return err
}

func isWebAddress(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Scheme == "https" || parsed.Scheme == "http")
}

// withLink returns the question with its link, which is kept nowhere.
func (q *LiveQuestion) withLink(ctx context.Context) (_ api.Interaction, err error) {
	linked := *q.opened.Interaction
	linked.URL, err = q.requestLink(ctx)
	if err != nil {
		return api.Interaction{}, api.CodePluginFailed.Errorf("%s cannot be connected: %v", linked.Service, err)
	}
	return linked, nil
}
