package harness

import (
	"context"
	"github.com/oharness/oharness-operator/harness/internal/protocol"
	"net/http"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/openai"
	"github.com/oharness/oharness-operator/harness/internal/mcpserver"
	"github.com/oharness/oharness-operator/harness/internal/a2aserver"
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

// Handler returns the HTTP API and the web chat.
func (h *Harness) Handler(options HandlerOptions) http.Handler {
	var adapted []protocol.Route
	adapted = append(adapted, openai.Routes(h.service, h.loaded.settings.Description)...)
	adapted = append(adapted, mcpserver.Routes(h.service, h.loaded.settings.Description)...)
	adapted = append(adapted, a2aserver.Routes(h.service, h.loaded.settings.Description, options.Token != nil)...)
	admitted := server.Access{Token: options.Token, Hosts: options.Hosts, Team: h.team}
	return server.New(h.service, h.Context, admitted, adapted)
}

// MetricsHandler returns the Prometheus metrics, which hold nothing secret.
func (h *Harness) MetricsHandler() http.Handler { return h.service.Metrics.Handler() }

// Context describes what the agent has to work with now.
func (h *Harness) Context() api.Context {
	l := h.loaded
	described := api.Context{
		Model:        l.settings.Model,
		Instructions: l.settings.Instructions,
		Mode:         l.gate.Mode(),
		Plugins:      h.RuntimePluginStatus(),
		Bundles:      append([]api.Bundle{}, l.found.Bundles...),
		Tools:        []api.Tool{},
		Skills:       []api.Skill{},
	}
	for _, tool := range h.service.Tools() {
		described.Tools = append(described.Tools, tool.Describe())
	}
	for _, skill := range h.service.Registry.Skills() {
		described.Skills = append(described.Skills,
			api.Skill{Name: skill.Name, Description: skill.Description, Source: skill.Source, Plugin: skill.Plugin})
	}
	for _, warning := range h.warnings() {
		described.Warnings = append(described.Warnings, api.Warning{Reason: warning.Reason, Message: warning.Message()})
	}
	return described
}

// Pages lists the plugins' pages, without their views.
func (h *Harness) Pages() []api.Page { return h.service.Registry.Pages() }

// Page returns a plugin's page with its view.
func (h *Harness) Page(ctx context.Context, id string) (api.Page, error) {
	return h.service.Registry.ReadPage(asToken(ctx), id)
}
