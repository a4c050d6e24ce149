package agent

import (
	"github.com/oharness/oharness-operator/harness/internal/gate"
	"github.com/oharness/oharness-operator/harness/report"
)

// Warnings returns the faults in spite of which the engine serves, the gravest first.
func (e *Engine) Warnings() []report.Warning {
	var warnings []report.Warning
	if e.Store.Damaged() {
		warnings = append(warnings, report.Warning{Reason: report.WarningStorageDamaged})
	}
	if e.Store.NearlyFull() {
		warnings = append(warnings, report.Warning{Reason: report.WarningStorageLow})
	}
	warnings = append(warnings, e.Registry.Warnings()...)
	var tools []gate.Tool
	for _, tool := range e.Registry.Tools() {
		tools = append(tools, gate.Tool{Name: tool.Describe().Name, HasSubject: tool.HasSubject()})
	}
	return append(warnings, e.Gate.IneffectiveRules(tools)...)
}
