package cloud

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/oharness/oharness-operator/cloud/composio"
	"github.com/oharness/oharness-operator/cloud/wire"
)

func refusal(code wire.Code, format string, args ...any) *wire.Error {
	return &wire.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// classifyError gives an error its code. One that has none is from package composio, whose texts are safe to show.
func classifyError(err error) *wire.Error {
	if failure, ok := errors.AsType[*wire.Error](err); ok {
		return failure
	}
	upstream, _ := errors.AsType[*composio.Error](err)
	switch {
	case errors.Is(err, composio.ErrNotConnected), upstream != nil && upstream.AccountGone():
		return refusal(wire.CodeConnectionRequired, "the app is not connected, or its grant has ended")
	case errors.Is(err, composio.ErrAlreadyConnected):
		return refusal(wire.CodeAlreadyConnected, "%v", err)
	case errors.Is(err, composio.ErrMultipleAccounts):
		return refusal(wire.CodeMultipleAccounts, "%v", err)
	case upstream != nil && upstream.Status == http.StatusTooManyRequests:
		return refusal(wire.CodeRateLimited,
			"the connector service is limiting the rate of requests; try again shortly")
	default:
		return refusal(wire.CodeProviderError, "%v", err)
	}
}

var statusByCode = map[wire.Code]int{
	wire.CodeInvalidRequest:     http.StatusBadRequest,
	wire.CodeUnauthorized:       http.StatusUnauthorized,
	wire.CodePlanRequired:       http.StatusPaymentRequired,
	wire.CodeToolNotAllowed:     http.StatusForbidden,
	wire.CodeUnknownApp:         http.StatusNotFound,
	wire.CodeNotFound:           http.StatusNotFound,
	wire.CodeConnectionRequired: http.StatusConflict,
	wire.CodeAlreadyConnected:   http.StatusConflict,
	wire.CodeMultipleAccounts:   http.StatusConflict,
	wire.CodeVersionChanged:     http.StatusConflict,
	wire.CodeConflict:           http.StatusConflict,
	wire.CodeTooLarge:           http.StatusRequestEntityTooLarge,
	wire.CodeRateLimited:        http.StatusTooManyRequests,
	wire.CodeProviderError:      http.StatusBadGateway,
	wire.CodeUnavailable:        http.StatusServiceUnavailable,
	wire.CodeOutcomeUnknown:     http.StatusGatewayTimeout,
}

func writeError(w http.ResponseWriter, failure *wire.Error) {
	if failure.Code == wire.CodeRateLimited || failure.Code == wire.CodeUnavailable {
		w.Header().Set("Retry-After", "5")
	}
	writeJSON(w, statusByCode[failure.Code], wire.ErrorReply{Error: failure})
}
