package a2aserver

import (
	"context"
	"errors"
	"log/slog"
	"net/http"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/protocol"
)

// The codes of JSON-RPC errors, as the SDK has them.
const (
	codeInvalidRequest  = -32600
	codeServerError     = -32000
	codeUnauthenticated = -31401
	codeForbidden       = -31403
)

// silent is the SDK's logger, which would report each client that hangs up as an error.
func silent() *slog.Logger { return slog.New(slog.DiscardHandler) }

// refuse answers a request that was not read, with a status of HTTP and an error of JSON-RPC.
func refuse(w http.ResponseWriter, err error) {
	refusal, status := protocol.Refusal(w.Header(), err)
	code := codeServerError
	switch status {
	case http.StatusUnauthorized:
		code = codeUnauthenticated
	case http.StatusForbidden:
		code = codeForbidden
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge:
		code = codeInvalidRequest
	}
	failure := map[string]any{"code": code, "message": refusal.Message}
	protocol.WriteJSON(w, status, map[string]any{"jsonrpc": "2.0", "id": nil, "error": failure})
}

// userFacingError returns an error as A2A has it. One that is not safe to show goes to the log.
func (h *handler) userFacingError(ctx context.Context, err error) error {
	if _, ready := errors.AsType[*a2a.Error](err); ready || err == nil {
		return err
	}
	protocol.LogInternalError(ctx, h.service.Log, rpcPath, err)
	refusal, known := errors.AsType[*api.Error](err)
	if !known {
		return a2a.NewError(a2a.ErrInternalError, protocol.InternalMessage)
	}
	if refusal.Code == api.CodeNotFound {
		return a2a.NewError(a2a.ErrTaskNotFound, "there is no such task")
	}
	return a2a.NewError(kindOf(refusal.Code), refusal.Message).
		WithErrorInfoMeta(map[string]string{"code": string(refusal.Code)})
}

func kindOf(code api.Code) error {
	switch code {
	case api.CodeInvalidRequest, api.CodeTooLarge, api.CodeNotPending, api.CodeTurnConflict:
		return a2a.ErrInvalidParams
	case api.CodeForbidden:
		return a2a.ErrUnauthorized
	case api.CodeInternal:
		return a2a.ErrInternalError
	default:
		return a2a.ErrServerError
	}
}
