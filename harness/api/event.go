package api

import (
	"encoding/json"
	"time"

	"github.com/oharness/oharness-operator/harness/plugin"
)

// Event is one thing that happened in a session. Its type says which fields are set.
type Event struct {
	// ID is the cursor from which to resume after this event.
	ID     string    `json:"id"`
	Type   EventType `json:"type"`
	Time   time.Time `json:"time"`
	TurnID string    `json:"turnId"`
	// ParentCallID is set in the events of a subagent, to the "task" call that started it.
	ParentCallID string `json:"parentCallId,omitempty"`

	Text        string        `json:"text,omitempty"`
	Reasoning   string        `json:"reasoning,omitempty"`
	Model       string        `json:"model,omitempty"`
	Calls       []ToolCall    `json:"calls,omitempty"`
	Usage       *plugin.Usage `json:"usage,omitempty"`
	Cut         bool          `json:"cut,omitempty"`
	CallID      string        `json:"callId,omitempty"`
	Tool        string        `json:"tool,omitempty"`
	IsError     bool          `json:"isError,omitempty"`
	Permission  *Permission   `json:"permission,omitempty"`
	Interaction *Interaction  `json:"interaction,omitempty"`
	Turn        *Turn         `json:"turn,omitempty"`
	// Cost, in a message or a compaction, is that of its model calls, with the attempts that broke off.
	Cost
	WaitMS int64 `json:"waitMs,omitempty"`

	// Attachments are those of a prompt, or the images of a tool's result.
	Attachments []AttachmentInfo `json:"attachments,omitempty"`
}

// EventType says what an [Event] is about.
type EventType string

// The types of event. All but EventDelta, EventRetry and EventToolOutput are on disk before anyone sees them.
const (
	// EventTurnStarted has the prompt as Text.
	EventTurnStarted EventType = "turn_started"
	// EventDelta has a piece of Text or Reasoning. The next EventMessage holds all the pieces again.
	EventDelta EventType = "delta"
	// EventRetry voids the deltas since the last message: a model is called again, for the reason in Text, after
	// WaitMS milliseconds.
	EventRetry EventType = "retry"
	// EventMessage is a reply: Text, Reasoning, Calls, Model and Usage. Cut marks one that was stopped or broke off.
	EventMessage EventType = "message"
	// EventPermission has CallID, Tool and Permission. There is none when audit is off.
	EventPermission EventType = "permission"
	// EventInteractionOpened and EventInteractionClosed have Interaction.
	EventInteractionOpened EventType = "interaction_opened"
	EventInteractionClosed EventType = "interaction_closed"
	// EventToolStarted has CallID and Tool. A durable turn has it before each call that is not read-only.
	EventToolStarted EventType = "tool_started"
	// EventToolOutput has CallID, Tool and, as Text, a piece of what a running call writes. Cut marks the last piece of
	// a call that writes more than is passed on.
	EventToolOutput EventType = "tool_output"
	// EventToolResult has CallID, Tool, Text and IsError. Every call gets exactly one.
	EventToolResult EventType = "tool_result"
	// EventCompacted has the summary that the model sees from now on in place of older messages, as Text.
	EventCompacted EventType = "compacted"
	// EventOutputRejected has, as Text, why the last message does not fit the turn's schema. The model answers again.
	EventOutputRejected EventType = "output_rejected"
	// EventTurnPaused says that a durable turn has stopped for a restart, and EventTurnResumed that it goes on after
	// that, a crash or an answer. Both void the deltas since the last message.
	EventTurnPaused  EventType = "turn_paused"
	EventTurnResumed EventType = "turn_resumed"
	// EventTurnEnded has Turn.
	EventTurnEnded EventType = "turn_ended"
)

// ToolCall is a model's request to run a tool.
type ToolCall struct {
	ID    string          `json:"id"`
	Tool  string          `json:"tool"`
	Input json.RawMessage `json:"input"`
}

// Permission is a decision about a call. The fields are those of [plugin.AuditEvent].
type Permission struct {
	Decision  string `json:"decision"`
	Source    string `json:"source"`
	Rule      string `json:"rule,omitempty"`
	Subject   string `json:"subject,omitempty"`
	Principal string `json:"principal,omitempty"`
}
