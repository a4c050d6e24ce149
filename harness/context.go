package harness

import (
	"context"
	"slices"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/gate"
)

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
