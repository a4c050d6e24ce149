package gate

import (
	"slices"

	"github.com/oharness/oharness-operator/harness/report"
)

// Tool is what the gate knows of a registered tool.
type Tool struct {
	Name       string
	HasSubject bool
}

// IneffectiveRules names the rules that no call of these tools can match, deny rules first.
func (g *Gate) IneffectiveRules(tools []Tool) []report.Warning {
	var warnings []report.Warning
	warn := func(reason report.WarningReason, r rule) {
		warning := report.Warning{Reason: reason, Name: r.text}
		if !slices.Contains(warnings, warning) {
			warnings = append(warnings, warning)
		}
	}
	for _, r := range slices.Concat(g.deny, g.ask, g.allow) {
		if !slices.ContainsFunc(tools, r.namesTool) {
			warn(report.WarningRuleMatchesNoTool, r)
		}
	}
	for _, r := range g.allow {
		canAllow := func(tool Tool) bool { return r.namesTool(tool) && (tool.HasSubject || r.subject.matches("")) }
		if slices.ContainsFunc(tools, r.namesTool) && !slices.ContainsFunc(tools, canAllow) {
			warn(report.WarningRuleNeedsSubject, r)
		}
	}
	return warnings
}

func (r rule) namesTool(tool Tool) bool { return r.tool.matches(tool.Name) }
