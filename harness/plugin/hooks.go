package plugin

import (
	"context"
	"encoding/json"
)

// Hooks are called in the order in which they were registered, and the engine waits for each, for at most 30 seconds.
// Only BeforeTool can change what happens; the failure of any other is logged and passed over.
type Hooks struct {
	SessionStart func(context.Context, SessionStart) error
	TurnStart    func(context.Context, TurnStart) error
	// BeforeTool runs ahead of the permission gate. It can block a call, never allow one. If it fails, the call is blocked.
	BeforeTool func(context.Context, BeforeTool) (Verdict, error)
	// AfterTool follows each call that was executed.
	AfterTool func(context.Context, AfterTool) error
	TurnEnd   func(context.Context, TurnEnd) error
}

// SessionStart says that a session was created.
type SessionStart struct {
	SessionID string
}

// TurnStart says that a turn was accepted.
type TurnStart struct {
	SessionID string
	TurnID    string
	Text      string
}

// BeforeTool announces a call whose input fits the tool's schema.
type BeforeTool struct {
	SessionID string
	TurnID    string
	CallID    string
	Tool      string
	Input     json.RawMessage
}

// Verdict is a hook's answer to [BeforeTool]. The zero value lets the call go on to the gate.
type Verdict struct {
	Block bool
	// Reason tells the model why the call was blocked.
	Reason string
}

// AfterTool carries the result of a call.
type AfterTool struct {
	SessionID string
	TurnID    string
	CallID    string
	Tool      string
	Result    string
	IsError   bool
}

// TurnEnd says how a turn ended.
type TurnEnd struct {
	SessionID string
	TurnID    string
	// State is "completed", "failed", "cancelled" or "interrupted".
	State string
	Text  string
	Usage Usage
}
