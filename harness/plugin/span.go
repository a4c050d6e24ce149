package plugin

import (
	"context"
	"time"
)

// SpanSink receives spans that have ended, from a queue like that of an [AuditSink]. A span comes before its parent.
type SpanSink func(context.Context, Span) error

// Span is a piece of a turn's work. It holds no prompt, input, result or error text.
type Span struct {
	Kind SpanKind `json:"kind"`
	// TraceID, ID and ParentID are in hex, as in W3C Trace Context. The parent of a turn is its caller's span, if any.
	TraceID   string    `json:"traceId"`
	ID        string    `json:"id"`
	ParentID  string    `json:"parentId,omitempty"`
	Start     time.Time `json:"start"`
	End       time.Time `json:"end"`
	SessionID string    `json:"sessionId"`
	TurnID    string    `json:"turnId"`
	// Model is "provider/model": the one that was called or, in a turn or a subagent, that answered last.
	Model string `json:"model,omitempty"`
	// Usage is that of a model call, or of a whole turn.
	Usage Usage `json:"usage,omitzero"`
	// FinishReason, in a model call that succeeded, is "stop", "tool_call", "length" or "content_filter".
	FinishReason string `json:"finishReason,omitempty"`
	Tool         string `json:"tool,omitempty"`
	CallID       string `json:"callId,omitempty"`
	// ErrorCode is set if the work failed. That of a tool or a subagent is "tool_error".
	ErrorCode string `json:"errorCode,omitempty"`
}

// SpanKind says what a [Span] covers.
type SpanKind string

// The kinds of span. That of a subagent is a child of the tool call that started it.
const (
	SpanTurn     SpanKind = "turn"
	SpanSubagent SpanKind = "subagent"
	SpanModel    SpanKind = "model"
	SpanTool     SpanKind = "tool"
)
