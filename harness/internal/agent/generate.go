package agent

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/oharness/oharness-operator/harness/internal/host"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/limit"
)

// idleTimeout is long because a reasoning model may think for minutes without a word.
const idleTimeout = 5 * time.Minute

// modelReply is a reply with the reasoning that was streamed for it.
type modelReply struct {
	plugin.Reply
	reasoning string
	// model is the one that gave it.
	model *host.Model
	// estimate is set if the call took tokens and did not say how many, also beside an error.
	estimate plugin.Usage
	// omitted is what the request had to leave out.
	omitted store.Omission
}

// generate calls a model, and again after a fault that may pass, unless the turn has others to try. With visible,
// watchers see the reply being written, and an error comes with what they saw of it.
func (a *agent) generate(
	ctx context.Context, model *host.Model, request plugin.ModelRequest, visible bool,
) (modelReply, error) {
	request.SessionID = a.session.ID
	var retries retries
	for {
		if err := a.checkPause(ctx); err != nil {
			return modelReply{}, err
		}
		loaded, release, err := a.loadImages(ctx, model, request) // It may wait, and a budget may run out meanwhile.
		if err != nil {
			return modelReply{}, err
		}
		if err := a.admitModelCall(ctx, model); err != nil {
			release()
			return modelReply{}, err
		}
		began := time.Now()
		reply, err := a.attempt(ctx, model, loaded, visible)
		reply.model = model
		a.timeModelCall(began, reply, err)
		a.account(modelCall{model: model, usage: reply.Usage, estimate: reply.estimate, err: err})
		release()
		if err == nil {
			return reply, nil
		}
		wait, again := retries.next(err)
		if !again || len(a.models) > 1 || ctx.Err() != nil {
			return reply, err
		}
		if err := a.awaitRetry(ctx, err.Error(), wait, visible); err != nil {
			return modelReply{}, err
		}
	}
}

func (t *Turn) attempt(
	ctx context.Context, model *host.Model, request plugin.ModelRequest, visible bool,
) (modelReply, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	idle := time.AfterFunc(idleTimeout, func() {
		message := "the model sent nothing for " + idleTimeout.String()
		stop(&plugin.ModelError{Kind: plugin.ModelUnavailable, Message: message})
	})
	defer idle.Stop()

	// A provider that ignores its cancellation may emit after the call is over.
	var mu sync.Mutex
	var over, begun bool
	var text, reasoning strings.Builder
	var size int
	reply, err := model.Stream(ctx, request, func(delta plugin.Delta) {
		mu.Lock()
		defer mu.Unlock()
		if over || ctx.Err() != nil {
			return
		}
		begun = true
		idle.Reset(idleTimeout)
		reasoning.WriteString(delta.Reasoning)
		size += len(delta.Text) + len(delta.Reasoning)
		if err := t.budget.checkTokens(tokensIn(size)); err != nil {
			t.cancel(err)
		} else if size > limit.ReplyBytes {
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
	var estimate plugin.Usage
	if err != nil && (begun || ctx.Err() != nil) { // The provider was at work, or may have been.
		estimate = estimateUsage(request, size)
	}
	if err != nil && (!visible || size > limit.ReplyBytes) {
		return modelReply{estimate: estimate}, err
	}
	if err != nil {
		return modelReply{
			Reply:     plugin.Reply{Text: text.String()},
			reasoning: reasoning.String(),
			estimate:  estimate,
		}, err
	}
	if reply.Usage == (plugin.Usage{}) { // Some servers count nothing, and limits must still hold.
		written := messageSize(plugin.Message{Text: reply.Text, Calls: reply.Calls}) + reasoning.Len()
		estimate = estimateUsage(request, written)
		reply.Usage = estimate
	}
	return modelReply{Reply: reply, reasoning: reasoning.String(), estimate: estimate}, nil
}
