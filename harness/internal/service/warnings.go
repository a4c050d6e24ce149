package service

import (
	"github.com/oharness/oharness-operator/harness/internal/gate"
	"github.com/oharness/oharness-operator/harness/report"
)

// Warnings returns the faults in spite of which the service serves, the gravest first.
func (s *Service) Warnings() []report.Warning {
	var warnings []report.Warning
	if s.Store.Damaged() {
		warnings = append(warnings, report.Warning{Reason: report.WarningStorageDamaged})
	}
	if s.Store.NearlyFull() {
		warnings = append(warnings, report.Warning{Reason: report.WarningStorageLow})
	}
	warnings = append(warnings, s.runner.Ledger.Warnings()...)
	warnings = append(warnings, s.Registry.Warnings()...)
	var tools []gate.Tool
	for _, tool := range s.Registry.Tools() {
		tools = append(tools, gate.Tool{Name: tool.Describe().Name, HasSubject: tool.HasSubject()})
	}
	return append(warnings, s.Gate.IneffectiveRules(tools)...)
}
