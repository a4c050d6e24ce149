package api

import "fmt"

// Error is a refused request, or the reason why a turn did not complete. Its message is safe to show.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// ErrorReply is the body of an HTTP reply that is not a success.
type ErrorReply struct {
	Error *Error `json:"error"`
}

// Code tells errors apart. A failed model call has its [plugin.ModelErrorKind] as the code.
type Code string

// Errorf returns an error with this code.
func (c Code) Errorf(format string, args ...any) *Error {
	return &Error{Code: c, Message: fmt.Sprintf(format, args...)}
}

// Codes of refused requests.
const (
	CodeInvalidRequest    Code = "invalid_request"
	CodeUnknownModel      Code = "unknown_model"
	CodeUnauthorized      Code = "unauthorized"
	CodeForbidden         Code = "forbidden"
	CodeNotFound          Code = "not_found"
	CodeMethodNotAllowed  Code = "method_not_allowed"
	CodeNotPending        Code = "interaction_not_pending"
	CodeSessionBusy       Code = "session_busy"
	CodeTurnConflict      Code = "turn_conflict"
	CodeTooLarge          Code = "too_large"
	CodeTooManyTurns      Code = "too_many_turns"
	CodeShuttingDown      Code = "shutting_down"
	CodeStorageFull       Code = "storage_full"
	CodeStorageFailed     Code = "storage_failed"
	CodeIssuerUnavailable Code = "issuer_unavailable"
	CodePluginFailed      Code = "plugin_failed"
	CodeInternal          Code = "internal"
)

// Further codes of turns that did not complete.
const (
	CodeCancelled    Code = "cancelled"
	CodeInterrupted  Code = "interrupted"
	CodeMaxSteps     Code = "max_steps"
	CodeMaxTokens    Code = "max_tokens"
	CodeTurnTimeout  Code = "turn_timeout"
	CodeReplyCutOff  Code = "reply_cut_off"
	CodeReplyRefused Code = "reply_refused"
	// CodeBudgetExceeded means that a budget of the harness is spent. The message says when it opens again.
	CodeBudgetExceeded Code = "budget_exceeded"
	// CodeInvalidOutput means that the model gave no answer that fits the turn's OutputSchema.
	CodeInvalidOutput Code = "invalid_output"
)
