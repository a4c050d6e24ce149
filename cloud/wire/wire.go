// Package wire holds the requests and replies of the gateway. Every route takes a bearer token and JSON by POST.
package wire

import (
	"encoding/json"
	"time"
)

// The connector routes.
const (
	PathCatalog = "/api/connectors/catalog"
	PathStatus  = "/api/connectors/status"
	PathLink    = "/api/connectors/link"
	PathExecute = "/api/connectors/execute"
)

// AppRequest is the body of the catalog, status and link routes. The catalog alone takes an empty App.
type AppRequest struct {
	App string `json:"app,omitempty"`
}

// CatalogRequest is an [AppRequest] with the optional field of the catalog route. A gateway that is older than a field
// refuses it with [CodeInvalidRequest].
type CatalogRequest struct {
	App string `json:"app,omitempty"`
	// Accounts asks for the caller's accounts beside the apps. It excludes App.
	Accounts bool `json:"accounts,omitempty"`
}

// StatusRequest is an [AppRequest] with the optional field of the status route.
type StatusRequest struct {
	App string `json:"app,omitempty"`
	// CheckLink asks for [Status.NeedsLink], which costs the gateway another request.
	CheckLink bool `json:"checkLink,omitempty"`
}

// LinkRequest is an [AppRequest] with the optional field of the link route.
type LinkRequest struct {
	App string `json:"app,omitempty"`
	// Remove is the id of one of the caller's accounts, which is removed, and no link is made. It excludes App, so that
	// no gateway can take a removal for the request of a link.
	Remove string `json:"remove,omitempty"`
}

// Removal is the link route's reply to a request with Remove.
type Removal struct {
	Removed bool `json:"removed"`
}

// Catalog has the apps or, when the request named one, its tools.
type Catalog struct {
	Apps  []App  `json:"apps,omitzero"`
	Tools []Tool `json:"tools,omitzero"`
	// Accounts is nil unless it was asked for. The oldest is first.
	Accounts []Account `json:"accounts,omitzero"`
}

// Account is an active connection of the caller to an app.
type Account struct {
	ID        string    `json:"id"`
	App       string    `json:"app"`
	CreatedAt time.Time `json:"createdAt"`
}

// App is a service that a user may connect.
type App struct {
	Slug string `json:"slug"`
}

// Tool is an approved tool of an app.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Version is what an execution must name.
	Version     string          `json:"version"`
	InputSchema json.RawMessage `json:"inputSchema"`
}

// Status says who the caller is, and whether they have connected the app.
type Status struct {
	User      string `json:"user"`
	Connected bool   `json:"connected"`
	// NeedsLink answers CheckLink: the app is not connected, and no link awaits consent, as after a failed one.
	NeedsLink bool `json:"needsLink,omitempty"`
}

// Link is where a person consents. Whoever opens it attaches their account to the caller, so it is a secret.
type Link struct {
	URL       string    `json:"url"`
	ExpiresAt time.Time `json:"expiresAt"`
}

// Execution is one call of a tool.
type Execution struct {
	App       string          `json:"app"`
	Tool      string          `json:"tool"`
	Version   string          `json:"version"`
	Arguments json.RawMessage `json:"arguments"`
}

// Result is the outcome of an execution that reached the app.
type Result struct {
	Successful bool            `json:"successful"`
	Data       json.RawMessage `json:"data"`
	Error      string          `json:"error"`
}

// ErrorReply is the body of a reply that is not a success.
type ErrorReply struct {
	Error *Error `json:"error"`
}

// Error is a refused or failed request. Its message is written by the gateway, and is safe to show.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// Code tells errors apart.
type Code string

// The codes. With any but CodeOutcomeUnknown, nothing was executed.
const (
	CodeInvalidRequest     Code = "invalid_request"
	CodeUnauthorized       Code = "unauthorized"
	CodePlanRequired       Code = "plan_required"
	CodeToolNotAllowed     Code = "tool_not_allowed"
	CodeUnknownApp         Code = "unknown_app"
	CodeNotFound           Code = "not_found"
	CodeConnectionRequired Code = "connection_required"
	CodeAlreadyConnected   Code = "already_connected"
	CodeConflict           Code = "conflict"
	CodeMultipleAccounts   Code = "multiple_accounts"
	CodeVersionChanged     Code = "version_changed"
	CodeTooLarge           Code = "too_large"
	CodeRateLimited        Code = "rate_limited"
	CodeUnavailable        Code = "unavailable"
	CodeProviderError      Code = "provider_error"
	CodeOutcomeUnknown     Code = "outcome_unknown"
)
