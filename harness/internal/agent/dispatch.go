package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/gate"
	"github.com/oharness/oharness-operator/harness/internal/host"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/plugin"
)

const (
	maxParallelCalls = 8
	// maxResult is the size of a tool's result, in bytes.
	maxResult = 64 << 10
)

// dispatch gives every call exactly one result, whatever happens. Neighbouring read-only calls run in parallel; any
// other call runs alone, in the order that the model gave.
func (a *agent) dispatch(ctx context.Context, calls []pendingCall) {
	for len(calls) > 0 {
		n := 1
		for n < len(calls) && a.readOnly(calls[0]) && a.readOnly(calls[n]) {
			n++
		}
		var group errgroup.Group
		group.SetLimit(maxParallelCalls)
		for _, call := range calls[:n] {
			group.Go(func() error {
				a.answerCall(ctx, call)
				return nil
			})
		}
		_ = group.Wait() // A failed call is a result, not an error.
		a.commit(ctx)
		calls = calls[n:]
	}
}

func (a *agent) readOnly(call pendingCall) bool {
	tool, ok := a.tools[call.Tool]
	return ok && tool.Describe().ReadOnly
}

func (a *agent) answerCall(ctx context.Context, call pendingCall) {
	result := api.Event{Type: api.EventToolResult, CallID: call.ID, Tool: call.Tool}
	if permitted, err := a.admit(ctx, call); err != nil {
		result.Text, result.IsError = truncate("Not run: "+err.Error(), maxResult), true
	} else {
		result.Text, result.IsError = a.execute(ctx, call.ToolCall, permitted)
	}
	a.record(store.Record{Event: result})
}

// admit takes a call through its checks, the hooks and the gate, and returns why it must not run.
func (a *agent) admit(ctx context.Context, call pendingCall) (gate.Call, error) {
	tool, ok := a.tools[call.Tool]
	switch {
	case ctx.Err() != nil:
		return gate.Call{}, context.Cause(ctx)
	case !ok:
		return gate.Call{}, fmt.Errorf("there is no tool %q", call.Tool)
	case call.malformed:
		return gate.Call{}, errors.New("the input was not a valid JSON object")
	}
	subject, err := tool.Inspect(ctx, call.Input)
	if err != nil {
		return gate.Call{}, fmt.Errorf("the tool did not accept the input: %w", err)
	}
	err = a.engine.Registry.BeforeTool(ctx, plugin.BeforeTool{
		SessionID: a.session.ID, TurnID: a.id, CallID: call.ID, Tool: call.Tool, Input: call.Input,
	})
	if errors.Is(err, host.ErrGuardLost) {
		a.cancel(err)
	}
	if err != nil {
		return gate.Call{}, err
	}
	request := a.gateRequest(tool, call.ToolCall, subject)
	if err := a.checkPermission(ctx, tool.Describe(), call.ToolCall, request); err != nil {
		return gate.Call{}, err
	}
	if !tool.Describe().ReadOnly {
		a.commit(ctx) // The decision is on disk before its effect.
	}
	return request, context.Cause(ctx)
}

func (a *agent) execute(ctx context.Context, call api.ToolCall, permitted gate.Call) (text string, isError bool) {
	tool := a.tools[call.Tool]
	started := time.Now()
	connect, over := a.connectFor(ctx, tool, call)
	result, err := tool.Execute(context.WithValue(ctx, callerKey{}, caller{a, call.ID}), plugin.Call{
		ID:         call.ID,
		SessionID:  a.session.ID,
		Input:      call.Input,
		Connect:    connect,
		Restricted: a.restrictionsFor(permitted),
	})
	over()
	milliseconds := float64(time.Since(started)) / float64(time.Millisecond)
	event := plugin.AuditEvent{Type: plugin.AuditToolExecution, Outcome: "error", DurationMS: milliseconds}
	switch {
	case err == nil:
		text, event.Outcome = result.Text, "ok"
	case errors.Is(err, host.ErrPanicked):
		text, event.Outcome = "The tool failed: "+err.Error(), "panic"
	case ctx.Err() != nil:
		const format = "Outcome unknown: the call was stopped because %s. Check before repeating it."
		text = fmt.Sprintf(format, context.Cause(ctx))
	default:
		text = "The tool failed: " + err.Error()
	}
	if strings.TrimSpace(text) == "" {
		text = "(no output)"
	}
	text = truncate(text, maxResult)
	a.audit(event, tool.Describe(), call)
	a.engine.Registry.AfterTool(context.WithoutCancel(ctx), plugin.AfterTool{
		SessionID: a.session.ID, TurnID: a.id, CallID: call.ID, Tool: call.Tool, Result: text, IsError: err != nil,
	})
	return text, err != nil
}

// audit completes an event about a call, and hands it to the sinks.
func (a *agent) audit(event plugin.AuditEvent, tool api.Tool, call api.ToolCall) {
	event.Version, event.Time = plugin.AuditVersion, time.Now().UTC()
	event.SessionID, event.TurnID, event.CallID, event.ParentCallID = a.session.ID, a.id, call.ID, a.parentCallID
	event.Tool, event.Plugin = tool.Name, tool.Plugin
	a.engine.Metrics.Audited(event)
	if a.engine.Audit {
		a.engine.Registry.Audit(event)
	}
}
