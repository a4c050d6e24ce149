package harness

import (
	"context"
	"net/http"
	"slices"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/a2aserver"
	"github.com/oharness/oharness-operator/harness/internal/gate"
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

// Context describes what the agent has to work with now.
func (h *Harness) Context() api.Context {
	l := h.loaded
	described := api.Context{
		Model:          l.settings.Model,
		Instructions:   l.settings.Instructions,
		Mode:           l.gate.Mode(),
		Plugins:        h.RuntimePluginStatus(),
		Bundles:        append([]api.Bundle{}, l.found.Bundles...),
		FallbackModels: slices.Clone(l.settings.FallbackModels),
		Tools:          []api.Tool{},
		Skills:         []api.Skill{},
	}
	for _, tool := range h.service.Tools() {
		described.Tools = append(described.Tools, withPermission(tool.Describe(), l.gate))
	}
	if h.models != nil {
		described.Models = h.models.Report()
	}
	for _, skill := range h.service.Registry.Skills() {
		described.Skills = append(described.Skills,
			api.Skill{Name: skill.Name, Description: skill.Description, Source: skill.Source, Plugin: skill.Plugin})
	}
	for _, warning := range h.warnings() {
		described.Warnings = append(described.Warnings,
			api.Warning{Reason: warning.Reason, Message: warning.Message(), Name: warning.Name})
	}
	return described
}

func withPermission(tool api.Tool, rules *gate.Gate) api.Tool {
	decision, exceptions := rules.Usual(tool.Name, tool.ReadOnly || tool.SessionLocal)
	tool.Permission = string(decision.Verdict)
	tool.Rule = decision.Rule
	tool.Exceptions = exceptions
	return tool
}

// Pages lists the plugins' pages, without their views.
func (h *Harness) Pages() []api.Page { return h.service.Registry.Pages() }

// Page returns a plugin's page with its view.
func (h *Harness) Page(ctx context.Context, id string) (api.Page, error) {
	return h.service.Registry.ReadPage(asToken(ctx), id)
}
