package agent

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/plugin"
)

const (
	maxAttempts  = 4
	firstBackoff = 500 * time.Millisecond
	// maxRetryWait bounds the sum of the waits between attempts. A server that asks for more is not asked again.
	maxRetryWait = 2 * time.Minute
	// idleTimeout is long because a reasoning model may think for minutes without a word.
	idleTimeout = 5 * time.Minute
)

// modelReply is a reply with the reasoning that was streamed for it.
type modelReply struct {
	plugin.Reply
	reasoning string
	// omitted is what the request had to leave out.
	omitted store.Omission
}

// generate calls the model, and again after a fault that may pass. With visible, watchers see the reply being written,
// and an error comes with what they saw of it.
func (t *Turn) generate(ctx context.Context, request plugin.ModelRequest, visible bool) (modelReply, error) {
	request.SessionID = t.session.ID
	var waited time.Duration
	for attempt := 1; ; attempt++ {
		if err := t.checkPause(ctx); err != nil {
			return modelReply{}, err
		}
		reply, err := t.attempt(ctx, request, visible)
		t.account(modelCall{model: t.model, usage: reply.Usage, err: err})
		if err == nil {
			return reply, nil
		}
		wait, again := retryAfter(err, attempt)
		waited += wait
		if !again || waited > maxRetryWait || ctx.Err() != nil {
			return reply, err
		}
		if visible {
			t.journal.Announce(api.Event{Type: api.EventRetry, Text: err.Error()})
		}
		select {
		case <-time.After(wait):
		case <-t.handover():
		case <-ctx.Done():
			return modelReply{}, context.Cause(ctx)
		}
	}
}

func retryAfter(err error, attempt int) (wait time.Duration, again bool) {
	fault, ok := errors.AsType[*plugin.ModelError](err)
	if !ok || attempt >= maxAttempts || fault.Kind != plugin.ModelUnavailable && fault.Kind != plugin.ModelRateLimited {
		return 0, false
	}
	if fault.RetryAfter > 0 {
		return fault.RetryAfter, true
	}
	backoff := firstBackoff << (attempt - 1)
	return backoff - rand.N(backoff/4), true //nolint:gosec // Jitter needs no secrecy.
}

func (t *Turn) attempt(ctx context.Context, request plugin.ModelRequest, visible bool) (modelReply, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	idle := time.AfterFunc(idleTimeout, func() {
		stop(
			&plugin.ModelError{
				Kind:    plugin.ModelUnavailable,
				Message: "the model sent nothing for " + idleTimeout.String(),
			},
		)
	})
	defer idle.Stop()

	// A provider that ignores its cancellation may emit after the call is over.
	var mu sync.Mutex
	var over bool
	var text, reasoning strings.Builder
	var size int
	reply, err := t.model.Stream(ctx, request, func(delta plugin.Delta) {
		mu.Lock()
		defer mu.Unlock()
		if over || ctx.Err() != nil {
			return
		}
		idle.Reset(idleTimeout)
		reasoning.WriteString(delta.Reasoning)
		size += len(delta.Text) + len(delta.Reasoning)
		if err := t.budget.checkTokens(tokensIn(size)); err != nil {
			t.cancel(err)
		} else if size > maxReplySize {
			t.cancel(replyTooLarge())
		} else if visible && delta != (plugin.Delta{}) {
			text.WriteString(delta.Text)
			t.journal.Delta(delta.Text, delta.Reasoning)
		}
	})
	mu.Lock()
	defer mu.Unlock()
	over = true
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil && (!visible || size > maxReplySize) {
		return modelReply{}, err
	}
	if err != nil {
		return modelReply{Reply: plugin.Reply{Text: text.String()}, reasoning: reasoning.String()}, err
	}
	if reply.Usage == (plugin.Usage{}) { // Some servers count nothing, and limits must still hold.
		reply.Usage = plugin.Usage{
			InputTokens:  tokensIn(requestSize(request)),
			OutputTokens: tokensIn(messageSize(plugin.Message{Text: reply.Text, Calls: reply.Calls}) + reasoning.Len()),
		}
	}
	return modelReply{Reply: reply, reasoning: reasoning.String()}, nil
}
