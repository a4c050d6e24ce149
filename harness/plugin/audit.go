package plugin

import (
	"context"
	"time"
)

// AuditSink receives audit events one at a time, in order, from a queue of its own. The queue holds 1,000 events and
// drops further ones. A sink that fails, panics or hangs holds up nothing else and changes no decision. Its context
// outlives the plugin's, so that the queue can be flushed at shutdown.
type AuditSink func(context.Context, AuditEvent) error

// AuditVersion is the format version of an [AuditEvent].
const AuditVersion = 1

// AuditEvent records a permission decision, a finished tool call, or what a caller did. It never holds a tool's input
// or output, though Rule and Subject may hold parts of the input, such as a path.
type AuditEvent struct {
	Version   int       `json:"version"`
	Type      AuditType `json:"type"`
	Time      time.Time `json:"time"`
	SessionID string    `json:"sessionId"`
	TurnID    string    `json:"turnId"`
	CallID    string    `json:"callId"`
	// ParentCallID is the "task" call whose subagent made this call.
	ParentCallID string `json:"parentCallId,omitempty"`
	Tool         string `json:"tool"`
	// Plugin owns the tool. It is empty for a tool of the engine or of an embedding program.
	Plugin string `json:"plugin,omitempty"`

	// Decision, in a permission event, is "allow", "deny" or "ask". An "ask" is followed by an event with the answer.
	Decision string `json:"decision,omitempty"`
	// Source is what decided: "rule", "mode", "person", "unattended", "cancelled" or "expired".
	Source string `json:"source,omitempty"`
	// Rule is the rule that matched, if one did.
	Rule    string `json:"rule,omitempty"`
	Subject string `json:"subject,omitempty"`
	// Principal is who answered a question, or else who started the turn.
	Principal string `json:"principal,omitempty"`

	// Caller is the verified caller who answered a question, signed in or out, or read or deleted a session. Otherwise
	// it is the Owner of the session, as whom its turns act. Both are empty in a harness without "access".
	Caller string `json:"caller,omitempty"`
	Owner  string `json:"owner,omitempty"`

	// Outcome, in a tool_execution event, is "ok", "error" or "panic".
	Outcome    string  `json:"outcome,omitempty"`
	DurationMS float64 `json:"durationMs,omitempty"`
}

// AuditType says what an [AuditEvent] records.
type AuditType string

// The types of audit event.
const (
	AuditPermission    AuditType = "permission"
	AuditToolExecution AuditType = "tool_execution"
)

// The types of audit event that only a harness with "access" has.
const (
	// AuditSignIn has the Decision "deny" for a person whom the issuer knows and no list names, and else "allow".
	AuditSignIn  AuditType = "sign_in"
	AuditSignOut AuditType = "sign_out"
	// AuditSessionRead is a request in which an admin or an approver reads the session of another.
	AuditSessionRead    AuditType = "session_read"
	AuditSessionDeleted AuditType = "session_deleted"
)
