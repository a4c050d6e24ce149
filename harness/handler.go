package harness

import (
	"net/http"
	"slices"

	"github.com/oharness/oharness-operator/harness/internal/a2aserver"
	"github.com/oharness/oharness-operator/harness/internal/mcpserver"
	"github.com/oharness/oharness-operator/harness/internal/openai"
	"github.com/oharness/oharness-operator/harness/internal/server"
)

// HandlerOptions configures [Harness.Handler].
type HandlerOptions struct {
	// Token returns the bearer token that requests must carry. It is called, concurrently, throughout each request,
	// so that a change also ends those under way. An empty token admits nobody. Without the function there is no token,
	// and only requests addressed to a loopback name are served; with "access", only those of its callers.
	Token func() string
	// Hosts are the names under which a browser may reach a harness that has a token, beside localhost, IP addresses
	// and a cluster's internal names. A request with the token itself is served under any name. A scheme or a port is
	// ignored.
	Hosts []string
}

// Handler returns the HTTP API, the web chat, and the routes for Chat Completions, A2A and MCP.
func (h *Harness) Handler(options HandlerOptions) http.Handler {
	description := h.loaded.settings.Description
	adapted := slices.Concat(
		openai.Routes(h.service, description),
		a2aserver.Routes(h.service, description, options.Token != nil),
		mcpserver.Routes(h.service, description),
	)
	admitted := server.Access{Token: options.Token, Hosts: options.Hosts, Team: h.team}
	return server.New(h.service, h.Context, admitted, adapted)
}

// MetricsHandler returns the Prometheus metrics, which hold nothing secret.
func (h *Harness) MetricsHandler() http.Handler { return h.service.Metrics.Handler() }
