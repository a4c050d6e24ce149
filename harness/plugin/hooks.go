package plugin

import (
	"context"
	"encoding/json"
)

// Hooks are called in the order in which they were registered, and the engine waits for each, for at most 30 seconds.
// Only BeforeTool can stop anything; the failure of any other is logged and passed over.
type Hooks struct {
	SessionStart func(context.Context, SessionStart) error
	TurnStart    func(context.Context, TurnStart) error
	// BeforeTool runs ahead of the permission gate. It can block a call, never allow one. If it fails, the call is
	// blocked.
	BeforeTool func(context.Context, BeforeTool) (Verdict, error)
	// AfterTool follows each call that was executed.
	AfterTool func(context.Context, AfterTool) error
	TurnEnd   func(context.Context, TurnEnd) error
	// QuestionOpen is called once a question is stored, and not again when its turn is resumed. An answer is not taken
	// until the hook has returned.
	QuestionOpen func(context.Context, QuestionOpen) error
	// SessionDelete is called just before a session is deleted, on request or for its age, so that no crash leaves
	// behind what a plugin keeps for it. If the deletion fails, the session stays, and the next attempt calls it again.
	SessionDelete func(context.Context, SessionDelete) error
	// SkillLoad is called when the model loads a skill's instructions. The text that it returns is put ahead of them.
	SkillLoad func(context.Context, SkillLoad) (string, error)
}

// SessionDelete says that a session is being deleted.
type SessionDelete struct {
	SessionID string `json:"sessionId"`
	// SessionKey is that of the session's calls: see [Call].
	SessionKey string `json:"sessionKey"`
}

// SkillLoad says that the model loads a skill.
type SkillLoad struct {
	SessionID  string `json:"sessionId"`
	SessionKey string `json:"sessionKey"`
	Name       string `json:"name"`
	// Dir is the absolute path of the skill's folder, if it has one.
	Dir string `json:"dir,omitempty"`
}

// SessionStart says that a session was created.
type SessionStart struct {
	SessionID string `json:"sessionId"`
}

// TurnStart says that a turn was accepted.
type TurnStart struct {
	SessionID string `json:"sessionId"`
	TurnID    string `json:"turnId"`
	Text      string `json:"text"`
}

// BeforeTool announces a call whose input fits the tool's schema.
type BeforeTool struct {
	SessionID string          `json:"sessionId"`
	TurnID    string          `json:"turnId"`
	CallID    string          `json:"callId"`
	Tool      string          `json:"tool"`
	Input     json.RawMessage `json:"input"`
}

// Verdict is a hook's answer to [BeforeTool]. The zero value lets the call go on to the gate.
type Verdict struct {
	Block bool `json:"block"`
	// Reason tells the model why the call was blocked.
	Reason string `json:"reason"`
}

// AfterTool carries the result of a call.
type AfterTool struct {
	SessionID string `json:"sessionId"`
	TurnID    string `json:"turnId"`
	CallID    string `json:"callId"`
	Tool      string `json:"tool"`
	Result    string `json:"result"`
	IsError   bool   `json:"isError"`
}

// QuestionOpen says that a call has begun to wait for a person.
type QuestionOpen struct {
	SessionID  string `json:"sessionId"`
	TurnID     string `json:"turnId"`
	QuestionID string `json:"questionId"`
	// Kind is "approval" or "connect".
	Kind string `json:"kind"`
	Tool string `json:"tool"`
	// Subject is the call's, in an approval. Service is what a connect question asks to connect.
	Subject string `json:"subject,omitempty"`
	Service string `json:"service,omitempty"`
}

// TurnEnd says how a turn ended.
type TurnEnd struct {
	SessionID string `json:"sessionId"`
	TurnID    string `json:"turnId"`
	// State is "completed", "failed", "cancelled" or "interrupted".
	State string `json:"state"`
	Text  string `json:"text"`
	Usage Usage  `json:"usage"`
	// ErrorCode says why the turn did not complete.
	ErrorCode string `json:"errorCode,omitempty"`
	// RefusedCalls counts the calls that were not permitted to run.
	RefusedCalls int `json:"refusedCalls,omitempty"`
}
