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
	Input   json.RawMessage `json:"input"`
	Subject string          `json:"subject,omitempty"`
	// Service is what a [KindConnect] question asks to connect.
	Service string `json:"service,omitempty"`
	// URL is where the person consents. It is set in the reply to [ActionConnect], and nowhere else.
	URL       string    `json:"url,omitempty"`
	CreatedAt time.Time `json:"createdAt"`
	// Outcome is empty while the question is open.
	Outcome Outcome `json:"outcome,omitempty"`
	// Reason is the one that was given with a denial.
	Reason string `json:"reason,omitempty"`

	// The rest is set in a harness with "access".

	// Owner is the caller whose session asks.
	Owner string `json:"owner,omitempty"`
	// AnsweredBy is the caller who closed the question.
	AnsweredBy string `json:"answeredBy,omitempty"`
	// Approvers, in a list of open requests for approval, is access.approvers. They and admins may allow the call.
	Approvers []string `json:"approvers,omitempty"`
	// NeedsApprover, in such a list, says that the call is the reader's own, and so not theirs to allow.
	NeedsApprover bool `json:"needsApprover,omitempty"`
}

// InteractionKind says what is asked, and so which actions answer it.
type InteractionKind string

// The kinds of question.
const (
	// KindApproval asks whether a call may run. It takes [ActionAllow], [ActionDeny] and [ActionCancel].
	KindApproval InteractionKind = "approval"
	// KindConnect asks to link an account. It takes [ActionConnect] and [ActionCancel].
	KindConnect InteractionKind = "connect"
)

// Answer is a person's reply to an [Interaction].
type Answer struct {
	Action Action `json:"action"`
	// Reason may go with [ActionDeny]. The model reads it.
	Reason string `json:"reason,omitempty"`
	// Principal is who answers, for the audit trail. Over HTTP the server sets it.
	Principal string `json:"-"`
}

// Action is what a person chose.
type Action string

// The actions.
const (
	ActionAllow Action = "allow"
	ActionDeny  Action = "deny"
	// ActionConnect asks for the link. The question stays open until the account is connected.
	ActionConnect Action = "connect"
	// ActionCancel dismisses the question. The call fails, and the turn goes on.
	ActionCancel Action = "cancel"
)

// Outcome is how an [Interaction] was closed.
type Outcome string

// The outcomes.
const (
	OutcomeAllowed   Outcome = "allowed"
	OutcomeDenied    Outcome = "denied"
	OutcomeConnected Outcome = "connected"
	// OutcomeExpired means that an account was not connected in time, or that nobody answered a request for approval.
	OutcomeExpired Outcome = "expired"
	// OutcomeFailed means that an account could not be connected.
	OutcomeFailed Outcome = "failed"
	// OutcomeCancelled means that the person dismissed the question, or that its turn ended.
	OutcomeCancelled Outcome = "cancelled"
	// OutcomeInterrupted means that the harness stopped or crashed while it was open.
	OutcomeInterrupted Outcome = "interrupted"
)
