package agent

import (
	"strings"

	"github.com/oharness/oharness-operator/harness/internal/host"
	"github.com/oharness/oharness-operator/harness/plugin"
)

// modelCall is one attempt at a model, whatever came of it.
type modelCall struct {
	model *host.Model
	usage plugin.Usage
	err   error
	// estimate is set for a call that took tokens and did not say how many.
	estimate plugin.Usage
}

// account tells all that keep count of a call that has ended.
func (t *Turn) account(call modelCall) {
	t.runner.health.note(call.model.ID, t.runner.isConfigured(call.model.ID), call.err)
	t.charge(call)
	provider, _, _ := strings.Cut(call.model.ID, "/")
	t.runner.Metrics.ModelCall(provider, call.err != nil)
	t.runner.Readiness.Record(call.model.ID, call.err)
	if call.err == nil {
		addUsage(&t.budget.used, call.usage)
		t.runner.Metrics.Tokens(provider, call.usage)
	}
}
