package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"sync"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/host"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/limit"
)

// agent is one context window at work: that of the session, or a subagent's.
type agent struct {
	*Turn
	// parentCallID and depth are set in a subagent.
	parentCallID string
	depth        int
	tools        map[string]*host.Tool
	specs        []plugin.ToolSpec

	// mu guards history while calls run in parallel.
	mu      sync.Mutex
	history *transcript
}

func (t *Turn) newAgent(history *transcript, parentCallID string, depth int) *agent {
	a := &agent{Turn: t, history: history, parentCallID: parentCallID, depth: depth, tools: map[string]*host.Tool{}}
	for _, tool := range a.runner.Tools() {
		spec := tool.Describe()
		if spec.Name == taskTool && a.depth >= maxDepth {
			continue
		}
		a.tools[spec.Name] = tool
		a.specs = append(a.specs,
			plugin.ToolSpec{Name: spec.Name, Description: spec.Description, InputSchema: tool.InputSchema()})
	}
	return a
}

// runLoop goes between the model and its tools until the model replies without a call, and returns that reply. In a
// turn that is resumed, it begins with the calls that have no result yet.
func (a *agent) runLoop(ctx context.Context) (string, error) {
	text, replied := a.history.finalReply()
	calls := a.progress.unansweredOf(a.parentCallID)
	for {
		if replied {
			if isFinal, err := a.checkOutput(ctx, text); isFinal {
				return text, err
			}
		}
		if err := a.budget.checkTokens(0); err != nil {
			a.cancel(err)
		}
		if err := a.dispatch(ctx, calls); err != nil {
			return "", err
		}
		reply, err := a.askModel(ctx)
		if err != nil {
			return "", err
		}
		calls, err = a.recordReply(reply)
		if err != nil {
			return reply.Text, err
		}
		text = reply.Text
		replied = len(calls) == 0
		if !replied {
			a.commit(ctx) // A call is on disk before it runs.
		}
	}
}

// askModel takes one step of the turn's budget.
func (a *agent) askModel(ctx context.Context) (modelReply, error) {
	if err := context.Cause(ctx); err != nil {
		return modelReply{}, err
	}
	if err := a.budget.takeStep(); err != nil {
		return modelReply{}, err
	}
	reply, err := a.replyOrFallBack(ctx)
	switch {
	case a.failedByPause(ctx, err): // The model is asked again when the turn is resumed.
		return modelReply{}, errPaused
	case err != nil:
		a.keepPartial(reply)
		return modelReply{}, err
	case reply.tooLarge():
		a.record(store.Record{Event: api.Event{Type: api.EventMessage, Model: reply.model.ID, Usage: &reply.Usage}})
		return modelReply{}, replyTooLarge()
	default:
		return reply, nil
	}
}

// keepPartial records what watchers saw of a reply that was stopped or broke off.
func (a *agent) keepPartial(partial modelReply) {
	if partial.Text == "" && partial.reasoning == "" {
		return
	}
	a.record(store.Record{Event: api.Event{
		Type: api.EventMessage, Text: partial.Text, Reasoning: partial.reasoning, Cut: true,
		Model: partial.model.ID, Usage: &plugin.Usage{},
	}})
}

func replyTooLarge() error { return api.CodeTooLarge.Errorf("%v", limit.ErrReplyTooLarge) }

func (g modelReply) tooLarge() bool {
	size := messageSize(plugin.Message{Text: g.Text, Calls: g.Calls}) + len(g.reasoning) + len(g.Native)
	return len(g.Calls) > limit.ReplyCalls || size > limit.ReplyBytes
}

// recordReply records a reply, and returns the calls to answer. Those of an unfinished reply are dropped.
func (a *agent) recordReply(reply modelReply) (calls []pendingCall, err error) {
	record := store.Record{Event: api.Event{
		Type:      api.EventMessage,
		Text:      reply.Text,
		Reasoning: reply.reasoning,
		Model:     reply.model.ID,
		Usage:     &reply.Usage,
	}}
	record.Omitted = reply.omitted
	switch reply.Stop {
	case plugin.StopCutOff:
		record.Cut = true
		err = api.CodeReplyCutOff.Errorf("the model's reply was cut off at its length limit; " +
			"ask it to go on, or for less at a time")
	case plugin.StopRefused:
		err = api.CodeReplyRefused.Errorf("the model or its provider's filter refused to reply")
	default:
		if json.Valid(reply.Native) {
			record.Native = reply.Native
		}
		calls = a.normalizeCalls(reply.Calls)
		for _, call := range calls {
			record.Calls = append(record.Calls, call.ToolCall)
			if call.malformed {
				record.Malformed = append(record.Malformed, call.ID)
			}
		}
		a.markActing(&record)
	}
	a.record(record)
	return calls, err
}

// normalizeCalls gives each call an id that no other has, in this conversation or anywhere in the turn.
func (a *agent) normalizeCalls(calls []plugin.ToolCall) []pendingCall {
	unused := a.history.unusedIDs(calls)
	var normalized []pendingCall
	for _, call := range calls {
		if !unused[call.ID] || a.progress.callIDs[call.ID] {
			call.ID = NewID("call")
		}
		a.progress.callIDs[call.ID] = true
		normalized = append(normalized, normalizeCall(call))
	}
	return normalized
}

func normalizeCall(call plugin.ToolCall) pendingCall {
	pending := pendingCall{ToolCall: api.ToolCall{ID: call.ID, Tool: call.Name, Input: json.RawMessage("{}")}}
	if pending.Tool == "" {
		pending.Tool = "unnamed"
	}
	var input bytes.Buffer
	switch text := bytes.TrimSpace(call.Input); {
	case len(text) == 0:
	case text[0] != '{' || json.Compact(&input, text) != nil:
		pending.malformed = true
	default:
		pending.Input = input.Bytes()
	}
	return pending
}

// record stages a record of this agent and applies it to its history.
func (a *agent) record(record store.Record) {
	a.mu.Lock()
	defer a.mu.Unlock()
	record.ParentCallID = a.parentCallID
	a.history.apply(a.stage(record))
}
