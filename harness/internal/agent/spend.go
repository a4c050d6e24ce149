package agent

import (
	"cmp"
	"context"

	"github.com/oharness/oharness-operator/harness/internal/host"
	"github.com/oharness/oharness-operator/harness/internal/spend"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/plugin"
)

// admitModelCall refuses a call that the budgets have no room for, or whose turn has been stopped.
func (t *Turn) admitModelCall(ctx context.Context, model *host.Model) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	return t.runner.Ledger.Admit(ctx, t.session.Owner, model)
}

// charge counts a call against the budgets at once, and has it stored with the turn's next record. That is the call's
// own message, if it gave one.
func (t *Turn) charge(call modelCall) {
	usage := call.usage
	if call.err != nil {
		usage = call.estimate
	}
	if usage == (plugin.Usage{}) { // The provider has refused the call outright.
		return
	}
	charge := t.runner.Ledger.Charge(t.session.Owner, spend.Call{
		Model: call.model.ID, Price: call.model.Price, Usage: usage, Estimated: call.estimate != plugin.Usage{},
	})
	t.cost = t.cost.Plus(charge)
	t.journal.Charge(charge)
}

// estimateUsage counts by size the tokens of a call in which the model wrote so many bytes.
func estimateUsage(request plugin.ModelRequest, written int) plugin.Usage {
	return plugin.Usage{InputTokens: tokensIn(requestSize(request)), OutputTokens: tokensIn(written)}
}

// callsOf returns the call behind a message or compaction of an older harness, at today's price. Of a reply that broke
// off, the log has only what was written.
func (r *Runner) callsOf(record store.Record) []spend.Call {
	call := spend.Call{Model: cmp.Or(record.Model, r.Model), Usage: *record.Usage}
	if call.Usage == (plugin.Usage{}) && record.Cut {
		call.Usage.OutputTokens = tokensIn(len(record.Text) + len(record.Reasoning))
		call.Estimated = true
	}
	if call.Usage == (plugin.Usage{}) {
		return nil
	}
	if model, err := r.Registry.Model(call.Model); err == nil {
		call.Price = model.Price
	}
	return []spend.Call{call}
}
