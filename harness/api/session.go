// Package api holds the values that a harness takes and gives, whether it is called in process or over HTTP.
// Later releases add fields, event types and error codes; a client passes over those that it does not know.
package api

import (
	"time"

	"github.com/oharness/oharness-operator/harness/plugin"
)

// UserHeader names the person on whose behalf an HTTP request is made, for the audit trail. It is not verified.
const UserHeader = "Oharness-User"

// RunSessionPrefix begins the ids of the sessions that the operator makes for runs. Others can tell these ids in
// advance, so only the caller "token" may make such a session.
const RunSessionPrefix = "hrun-"

// List is one page of a list.
type List[T any] struct {
	Items []T `json:"items"`
	// Next is the cursor of the following page. It is empty on the last one.
	Next string `json:"next,omitempty"`
}

// Session is one conversation.
type Session struct {
	ID string `json:"id"`
	// Owner is the caller who made it. In a harness without "access" it is empty.
	Owner string `json:"owner,omitempty"`
	// Title is the start of the first prompt, unless one was set.
	Title string `json:"title"`
	// Model is empty while the session follows the harness's.
	Model    string `json:"model,omitempty"`
	PlanMode bool   `json:"planMode"`
	// Busy says that a turn is queued, running or waiting.
	Busy bool `json:"busy"`
	// State is that of its oldest turn that has not ended, and empty if it has none.
	State TurnState `json:"state,omitempty"`
	// Snippet, in the result of a search, is some of the text around what was found.
	Snippet   string    `json:"snippet,omitempty"`
	CreatedAt time.Time `json:"createdAt"`
	UpdatedAt time.Time `json:"updatedAt"`
}

// SessionSettings creates or changes a session. A nil field is left as it is. A change applies from the next turn,
// but turning plan mode on applies at once.
type SessionSettings struct {
	Title *string `json:"title,omitempty"`
	// Model is "provider/model", or "" to follow the harness's.
	Model *string `json:"model,omitempty"`
	// PlanMode refuses all but read-only and session-local tools. False returns to the harness's mode.
	PlanMode *bool `json:"planMode,omitempty"`
}

// TurnRequest starts a turn.
type TurnRequest struct {
	Text string `json:"text"`
	// Interactive says that a person will answer questions. Otherwise a question is a tool error at once.
	Interactive bool `json:"interactive,omitempty"`
	// OutputSchema is a JSON Schema for the answer. The turn then completes with an Output that fits it, or not at all.
	OutputSchema JSON `json:"outputSchema,omitempty"`
	// Attachments are images and text files for the model. With them, Text may be empty.
	Attachments *Attachments `json:"attachments,omitempty"`
	// Principal is who asks, for the audit trail. Over HTTP the server sets it.
	Principal string `json:"-"`
}

// Turn is the state of a turn and, once it has ended, its outcome.
type Turn struct {
	ID    string    `json:"id"`
	State TurnState `json:"state"`
	// Prompt is set while the turn is queued. From then on, the session's events have it.
	Prompt string `json:"prompt,omitempty"`
	// Text is the model's last reply.
	Text string `json:"text"`
	// Output is the JSON in that reply, in a turn that had an OutputSchema and has completed.
	Output JSON         `json:"output,omitempty"`
	Usage  plugin.Usage `json:"usage"`
	// Cost, once the turn has ended, is that of all its model calls, those of subagents and compaction too.
	Cost
	// RefusedCalls, once the turn has ended, counts the calls that a rule, the mode, a hook or a person refused, or
	// that needed a person who was absent or did not answer in time. Those of subagents count too.
	RefusedCalls int `json:"refusedCalls,omitempty"`
	// Model is the one that answered last. It and Timing are set once the turn has ended.
	Model  string `json:"model,omitempty"`
	Timing Timing `json:"timing,omitzero"`
	// Error says why the turn did not complete.
	Error *Error `json:"error,omitempty"`
}

// TurnState is how far a turn has come, or how it ended.
type TurnState string

// The states of a turn that has not ended.
const (
	TurnQueued TurnState = "queued"
	// TurnRunning is also the state of a durable turn that is between two processes.
	TurnRunning TurnState = "running"
	// TurnWaiting means that a question is open.
	TurnWaiting TurnState = "waiting"
)

// Ended reports whether the state is final.
func (s TurnState) Ended() bool {
	return s != TurnQueued && s != TurnRunning && s != TurnWaiting && s != ""
}

// The ways in which a turn ends.
const (
	TurnCompleted TurnState = "completed"
	TurnFailed    TurnState = "failed"
	TurnCancelled TurnState = "cancelled"
	// TurnInterrupted means that the harness stopped or crashed during the turn or, if it is durable, kept crashing.
	TurnInterrupted TurnState = "interrupted"
)

// Ticket signs a browser in to the web chat, at "/#ticket=CODE". It works once, and for two minutes.
type Ticket struct {
	Code string `json:"code"`
}
