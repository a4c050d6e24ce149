// Package protocol holds what the session API and the adapters for other protocols have in common. An adapter only
// calls package service, so every way in has the same callers, gate, limits and audit.
package protocol

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
)

// KeepAliveInterval is well below the minute after which proxies commonly close a silent connection.
const KeepAliveInterval = 15 * time.Second

// InternalMessage stands in for an error that is not safe to show.
const InternalMessage = "the request could not be finished; the harness's log has the cause"

// Route is one that an adapter serves.
type Route struct {
	// Pattern is that of an [http.ServeMux].
	Pattern string
	// Handler finds the caller in the request's context, unless the route is Public.
	Handler http.Handler
	Public  bool
	// Refuse answers a request that is not admitted, in the protocol's own shape.
	Refuse func(http.ResponseWriter, error)
}

// WriteJSON replies with a value.
func WriteJSON[T any](w http.ResponseWriter, status int, value T) {
	w.Header().Set("Content-Type", "application/json")
	BoundWrite(http.NewResponseController(w))
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // The client has gone, and cannot be told.
}

// LogInternalError logs an error for which the client gets only "internal". Whoever makes an [api.Error] has logged its
// cause already.
func LogInternalError(ctx context.Context, log *slog.Logger, route string, err error) {
	_, userFacing := errors.AsType[*api.Error](err)
	if err != nil && !userFacing && ctx.Err() == nil {
		log.Error("request failed", "route", route, "error", err)
	}
}

// Refusal returns what a client is told of an error and with which status, and sets the headers that go with that.
func Refusal(header http.Header, err error) (refusal *api.Error, status int) {
	refusal, ok := errors.AsType[*api.Error](err)
	if !ok {
		refusal = api.CodeInternal.Errorf(InternalMessage)
	}
	status = statusOf(refusal.Code)
	switch status {
	case http.StatusUnauthorized:
		header.Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		header.Set("Retry-After", "2")
	}
	return refusal, status
}

func statusOf(code api.Code) int {
	switch code {
	case api.CodeInvalidRequest, api.CodeUnknownModel:
		return http.StatusBadRequest
	case api.CodeUnauthorized:
		return http.StatusUnauthorized
	case api.CodeForbidden:
		return http.StatusForbidden
	case api.CodeNotFound, api.CodeNotPending:
		return http.StatusNotFound
	case api.CodeMethodNotAllowed:
		return http.StatusMethodNotAllowed
	case api.CodeSessionBusy, api.CodeTurnConflict:
		return http.StatusConflict
	case api.CodeTooLarge:
		return http.StatusRequestEntityTooLarge
	case api.CodeTooManyTurns:
		return http.StatusTooManyRequests
	case api.CodePluginFailed:
		return http.StatusBadGateway
	case api.CodeShuttingDown, api.CodeIssuerUnavailable:
		return http.StatusServiceUnavailable
	case api.CodeStorageFull:
		return http.StatusInsufficientStorage
	default:
		return http.StatusInternalServerError
	}
}
