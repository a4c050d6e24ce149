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

// pendingCall is a call that has no result yet.
type pendingCall struct {
	api.ToolCall
	parentCallID string
	// malformed says that the model's input was no JSON object. The history has {} in its place.
	malformed bool

	// These tell what became of the call before the turn was resumed.
	started         bool
	startedAt       time.Time
	lacksConnection bool
	approval        *api.Interaction
}

func (c pendingCall) result(text string, isError bool) store.Record {
	return store.Record{Event: api.Event{
		Type: api.EventToolResult, ParentCallID: c.parentCallID,
		CallID: c.ID, Tool: c.Tool, Text: text, IsError: isError,
	}}
}

func notRun(why error) string { return truncate("Not run: "+why.Error(), maxResult) }

// dispatch gives every call exactly one result, unless the turn pauses, which is its only error. Neighbouring read-only
// calls run in parallel; any other call runs alone, in the order that the model gave.
func (a *agent) dispatch(ctx context.Context, calls []pendingCall) error {
	for len(calls) > 0 {
		if err := a.checkPause(ctx); err != nil {
			return err
		}
		n := 1
		for n < len(calls) && a.isReadOnly(calls[0]) && a.isReadOnly(calls[n]) {
			n++
		}
		var group errgroup.Group
		group.SetLimit(maxParallelCalls)
		for _, call := range calls[:n] {
			group.Go(func() error { return a.answerCall(ctx, call) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
		a.commit(ctx)
		calls = calls[n:]
	}
	return nil
}

func (a *agent) isReadOnly(call pendingCall) bool {
	tool, ok := a.tools[call.Tool]
	return ok && tool.Describe().ReadOnly
}

// canTakeUp reports whether a call that a pause cuts short can be run again, or go on, when the turn is resumed.
func (a *agent) canTakeUp(call pendingCall) bool { return a.isReadOnly(call) || call.Tool == taskTool }

// answerCall records the call's result, or returns errPaused and leaves the call for later.
func (a *agent) answerCall(ctx context.Context, call pendingCall) error {
	if call.started { // It is a task, whose subagent's calls each pass the gate.
		return a.execute(ctx, call, gate.Call{})
	}
	permitted, err := a.admitToolCall(ctx, call)
	if a.failedByPause(ctx, err) {
		return errPaused
	}
	if err == nil && !a.isReadOnly(call) {
		a.commitStart(ctx, call)
	}
	if err == nil {
		err = context.Cause(ctx)
	}
	switch {
	case err == nil:
		return a.execute(ctx, call, permitted)
	case a.mustPause(err) && a.canTakeUp(call):
		return errPaused
	default:
		a.record(call.notRunResult(err))
		return nil
	}
}

// commitStart has the decision on disk before its effect and, in a durable turn, the fact that the effect may follow.
func (a *agent) commitStart(ctx context.Context, call pendingCall) {
	if a.Durable {
		a.record(store.Record{Event: api.Event{Type: api.EventToolStarted, CallID: call.ID, Tool: call.Tool}})
	}
	a.commit(ctx)
}

// admitToolCall takes a call through its checks, the hooks and the gate, and returns why it must not run.
func (a *agent) admitToolCall(ctx context.Context, call pendingCall) (gate.Call, error) {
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
	err = a.runner.Registry.BeforeTool(ctx, plugin.BeforeTool{
		SessionID: a.session.ID, TurnID: a.ID, CallID: call.ID, Tool: call.Tool, Input: call.Input,
	})
	if errors.Is(err, host.ErrGuardLost) {
		a.cancel(err)
		return gate.Call{}, refusedError{err}
	}
	if err != nil {
		return gate.Call{}, asRefusal(ctx, err)
	}
	request := a.gateRequest(tool, call.ToolCall, subject)
	request.Parts, err = tool.Split(ctx, subject)
	if err != nil {
		return gate.Call{}, fmt.Errorf("the tool did not accept the input: %w", err)
	}
	return request, asRefusal(ctx, a.checkPermission(ctx, call, request))
}

func (a *agent) execute(ctx context.Context, call pendingCall, permitted gate.Call) error {
	tool := a.tools[call.Tool]
	began := time.Now()
	a.recorder.trace.toolBegan(call.ID)
	connect, endConnect := a.connectFor(ctx, tool, call.ToolCall)
	output := &liveOutput{agent: a, call: call.ToolCall}
	result, err := tool.Execute(context.WithValue(ctx, callerKey{}, caller{a, call.ID}), plugin.Call{
		ID: call.ID, SessionID: a.session.ID, SessionKey: sessionKey(a.session), TurnID: a.ID, Input: call.Input,
		Connect: connect, Output: output.write, Restricted: a.mustAvoidFunc(permitted),
	})
	output.end()
	connectErr := endConnect()
	if a.failedByPause(ctx, err) && a.canTakeUp(call) {
		return errPaused
	}
	text, outcome := describeResult(ctx, result, err)
	milliseconds := float64(time.Since(began)) / float64(time.Millisecond)
	execution := plugin.AuditEvent{Type: plugin.AuditToolExecution, Outcome: outcome, DurationMS: milliseconds}
	a.runner.audit(a.locate(call), execution)
	a.runner.Registry.AfterTool(context.WithoutCancel(ctx), plugin.AfterTool{
		SessionID: a.session.ID, TurnID: a.ID, CallID: call.ID, Tool: call.Tool, Result: text, IsError: err != nil,
	})
	record := call.result(text, err != nil)
	attachImages(&record, result.Images)
	record.Refused = err != nil && isRefusedConnection(connectErr)
	a.record(record)
	return nil
}

// describeResult returns what the model reads of a call that was executed, and its outcome for the audit.
func describeResult(ctx context.Context, result plugin.Result, err error) (text, outcome string) {
	outcome = "error"
	switch {
	case err == nil:
		text = result.Text
		outcome = "ok"
	case errors.Is(err, host.ErrPanicked):
		text = "The tool failed: " + err.Error()
		outcome = "panic"
	case ctx.Err() != nil:
		const format = "Outcome unknown: the call was stopped because %s. Check before repeating it."
		text = fmt.Sprintf(format, context.Cause(ctx))
	default:
		text = "The tool failed: " + err.Error()
	}
	if strings.TrimSpace(text) == "" {
		text = "(no output)"
	}
	return truncate(text, maxResult), outcome
}
