package agent

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"sync"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/host"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/internal/traceparent"
	"github.com/oharness/oharness-operator/harness/plugin"
)

const (
	// The sizes of ids, in bytes.
	traceIDSize     = 16
	spanIDSize      = 8
	maxTracedCallID = 128
)

// trace makes the spans of one turn. The id of a span with children follows from the log, so those that one process
// sends find the parent that the next one sends. A nil trace does nothing.
type trace struct {
	registry  *host.Registry
	sessionID string
	// These come from the turn's first record.
	turnID string
	start  time.Time
	caller traceparent.Parent

	mu sync.Mutex
	// running has when each call began that has no result yet.
	running map[string]time.Time
	// models has the one that each agent called last, by the call that started the agent.
	models map[string]string
}

func (r *Runner) newTrace(session store.Session, p *progress) *trace {
	if !r.Registry.WantsSpans() {
		return nil
	}
	t := &trace{
		registry: r.Registry, sessionID: session.ID, running: map[string]time.Time{}, models: map[string]string{},
	}
	t.observe(&p.start)
	for _, call := range p.unanswered {
		if call.started {
			t.running[call.ID] = call.startedAt
		}
	}
	return t
}

func (t *trace) id(size int, name string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %s %d %s", t.sessionID, t.turnID, t.start.UnixNano(), name))
	return hex.EncodeToString(sum[:size])
}

// agentID is the span of the subagent that a call started or, without a call, of the turn.
func (t *trace) agentID(callID string) string { return t.id(spanIDSize, "agent "+callID) }

func (t *trace) emit(span plugin.Span) {
	if t.caller.Unsampled {
		return
	}
	span.TraceID = cmp.Or(t.caller.TraceID, t.id(traceIDSize, "trace"))
	span.SessionID = t.sessionID
	span.TurnID = t.turnID
	span.End = time.Now()
	t.registry.Span(span)
}

func (t *trace) observe(record *store.Record) {
	switch {
	case t == nil:
	case record.Type == api.EventTurnStarted:
		t.turnID = record.TurnID
		t.start = record.Time.Add(-record.Spent.Queued)
		t.caller = record.TraceParent
	case record.Type == api.EventToolResult:
		t.toolEnded(record)
	}
}

func (t *trace) toolBegan(callID string) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, resumed := t.running[callID]; !resumed {
		t.running[callID] = time.Now()
	}
}

// toolEnded makes no span of a call that did not run, whose name may be anything that the model wrote.
func (t *trace) toolEnded(result *store.Record) {
	t.mu.Lock()
	defer t.mu.Unlock()
	began, ran := t.running[result.CallID]
	if !ran {
		return
	}
	delete(t.running, result.CallID)
	span := plugin.Span{
		Kind: plugin.SpanTool, ID: t.id(spanIDSize, "tool "+result.CallID), ParentID: t.agentID(result.ParentCallID),
		Start: began, Tool: result.Tool, CallID: truncate(result.CallID, maxTracedCallID),
	}
	if result.IsError {
		span.ErrorCode = "tool_error"
	}
	if result.Tool == taskTool {
		t.emit(plugin.Span{
			Kind: plugin.SpanSubagent, ID: t.agentID(result.CallID), ParentID: span.ID,
			Start: began, Model: t.models[result.CallID], ErrorCode: span.ErrorCode,
		})
	}
	t.emit(span)
}

func (t *trace) modelCalled(parentCallID string, began time.Time, reply modelReply, err error) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.models[parentCallID] = reply.model.ID
	span := plugin.Span{
		Kind: plugin.SpanModel, ID: t.id(spanIDSize, rand.Text()), ParentID: t.agentID(parentCallID),
		Start: began, Model: reply.model.ID, Usage: reply.Usage,
	}
	if err != nil {
		span.ErrorCode = string(userFacingError(err).Code)
	} else {
		span.FinishReason = finishReasonOf(reply.Reply)
	}
	t.emit(span)
}

func finishReasonOf(reply plugin.Reply) string {
	switch {
	case reply.Stop == plugin.StopCutOff:
		return "length"
	case reply.Stop == plugin.StopRefused:
		return "content_filter"
	case len(reply.Calls) > 0:
		return "tool_call"
	default:
		return "stop"
	}
}

func (t *trace) turnEnded(outcome api.Turn) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	span := plugin.Span{
		Kind: plugin.SpanTurn, ID: t.agentID(""), ParentID: t.caller.SpanID,
		Start: t.start, Model: cmp.Or(outcome.Model, t.models[""]), Usage: outcome.Usage,
	}
	if outcome.Error != nil {
		span.ErrorCode = string(outcome.Error.Code)
	}
	t.emit(span)
}
