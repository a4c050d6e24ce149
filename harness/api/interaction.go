package api

import (
	"encoding/json"
	"time"
)

// Interaction is a question on which a tool call waits.
type Interaction struct {
	ID        string          `json:"id"`
	Kind      InteractionKind `json:"kind"`
	SessionID string          `json:"sessionId"`
	CallID    string          `json:"callId"`
	Tool      string          `json:"tool"`
	// Input is exactly what the tool will be given.
	Input     json.RawMessage `json:"input"`
	Subject   string          `json:"subject,omitempty"`
	CreatedAt time.Time       `json:"createdAt"`
	// Outcome is empty while the question is open.
	Outcome Outcome `json:"outcome,omitempty"`
}

// InteractionKind says what is asked, and so which actions answer it.
type InteractionKind string

// KindApproval asks whether a call may run. It takes [ActionAllow], [ActionDeny] and [ActionCancel].
const KindApproval InteractionKind = "approval"

// Answer is a person's reply to an [Interaction].
type Answer struct {
	Action Action `json:"action"`
	// Principal is who answers, for the audit trail. Over HTTP the server sets it.
	Principal string `json:"-"`
}

// Action is what a person chose.
type Action string

// The actions.
const (
	ActionAllow Action = "allow"
	ActionDeny  Action = "deny"
	// ActionCancel dismisses the question. The call fails, and the turn goes on.
	ActionCancel Action = "cancel"
)

// Outcome is how an [Interaction] was closed.
type Outcome string

// The outcomes.
const (
	OutcomeAllowed Outcome = "allowed"
	OutcomeDenied  Outcome = "denied"
	// OutcomeCancelled means that the person dismissed the question, or that its turn ended.
	OutcomeCancelled Outcome = "cancelled"
	// OutcomeInterrupted means that the harness stopped or crashed while it was open.
	OutcomeInterrupted Outcome = "interrupted"
)
