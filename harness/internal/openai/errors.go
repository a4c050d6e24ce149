package openai

import (
	"errors"
	"net/http"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/protocol"
	"github.com/oharness/oharness-operator/harness/internal/service"
	"github.com/oharness/oharness-operator/harness/plugin"
)

type errorReply struct {
	Error errorDetail `json:"error"`
}

type errorDetail struct {
	Message string   `json:"message"`
	Type    string   `json:"type"`
	Param   *string  `json:"param"`
	Code    api.Code `json:"code"`
}

// requestError is an [api.Error] with what only this API tells of it.
type requestError struct {
	cause  *api.Error
	status int
	param  *string
	// isFinal tells the client not to retry.
	isFinal bool
}

func (e *requestError) Error() string { return e.cause.Message }

func (e *requestError) Unwrap() error { return e.cause }

func invalid(param, format string, args ...any) error {
	cause := api.CodeInvalidRequest.Errorf(format, args...)
	return &requestError{cause: cause, status: http.StatusBadRequest, param: &param}
}

// failureOf returns the error for a turn that did not complete. The model has been asked several times already, so a
// retry is of use only after a restart. A turn that has acted gets 400, since not every client heeds the header.
func failureOf(run *service.Run, cause *api.Error) error {
	if !run.HasActed() {
		return &requestError{cause: cause, status: statusOfFailure(cause), isFinal: cause.Code != api.CodeInterrupted}
	}
	sessionID, _ := run.Origin()
	const format = "%s; the turn had called a tool that may have changed something, " +
		"so see the session %s before you send it again"
	cause = cause.Code.Errorf(format, cause.Message, sessionID)
	return &requestError{cause: cause, status: http.StatusBadRequest, isFinal: true}
}

// unreadable returns the error for a turn whose events could not be read.
func unreadable(run *service.Run, err error) error {
	cause, _ := protocol.Refusal(http.Header{}, err)
	return failureOf(run, cause)
}

func statusOfFailure(cause *api.Error) int {
	switch cause.Code {
	case api.CodeInterrupted:
		return http.StatusServiceUnavailable
	case api.CodeCancelled, api.Code(plugin.ModelContextOverflow):
		return http.StatusBadRequest
	case api.Code(plugin.ModelRateLimited), api.CodeBudgetExceeded:
		return http.StatusTooManyRequests
	case api.CodeTurnTimeout:
		return http.StatusGatewayTimeout
	case api.CodeStorageFull:
		return http.StatusInsufficientStorage
	case api.CodeInternal, api.CodeStorageFailed:
		return http.StatusInternalServerError
	default:
		return http.StatusBadGateway
	}
}

// describeError returns what a client is told, and sets the headers that go with that.
func describeError(header http.Header, err error) (body errorReply, status int) {
	refusal, status := protocol.Refusal(header, err)
	detail := errorDetail{Message: refusal.Message, Code: refusal.Code}
	isFinal := false
	if known, ok := errors.AsType[*requestError](err); ok {
		status = known.status
		detail.Param = known.param
		isFinal = known.isFinal
	}
	if isFinal || refusal.Code == api.CodeTurnConflict {
		header.Set("X-Should-Retry", "false")
	}
	detail.Type = typeOf(status)
	if refusal.Code == api.CodeBudgetExceeded {
		detail.Type = "insufficient_quota"
	}
	return errorReply{Error: detail}, status
}

func typeOf(status int) string {
	switch {
	case status == http.StatusUnauthorized:
		return "authentication_error"
	case status == http.StatusForbidden:
		return "permission_error"
	case status == http.StatusTooManyRequests:
		return "rate_limit_error"
	case status < http.StatusInternalServerError:
		return "invalid_request_error"
	default:
		return "server_error"
	}
}

func refuse(w http.ResponseWriter, err error) {
	body, status := describeError(w.Header(), err)
	protocol.WriteJSON(w, status, body)
}
