// Package spend prices model calls and holds them to the budgets. The store has what was spent. The sums of the current
// periods are also kept here, so that a call counts as soon as it ends, and asking a budget reads no disk.
package spend

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/internal/host"
	"github.com/oharness/oharness-operator/harness/internal/metrics"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/report"
)

// Config is what a [Ledger] works with.
type Config struct {
	Budgets []config.Budget
	Store   *store.Store
	Metrics *metrics.Metrics
	// CallsOf returns the model calls behind a record that an older harness has written.
	CallsOf func(store.Record) []Call
}

// Ledger is the spend of one harness.
type Ledger struct {
	config Config

	mu sync.Mutex
	// loaded says that the budgets have what the store has. Until then they admit no call, so none is counted twice.
	loaded  bool
	budgets []*budget
}

// NewLedger returns a ledger that has yet to be loaded.
func NewLedger(cfg Config) *Ledger {
	l := &Ledger{config: cfg}
	for _, b := range cfg.Budgets {
		l.budgets = append(l.budgets, &budget{Budget: b})
	}
	cfg.Metrics.WatchBudgets(l.usedShares)
	return l
}

// Load brings in the spend of an older harness, and reads that of the current periods. Once it has succeeded, it does
// nothing.
func (l *Ledger) Load(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.loaded {
		return nil
	}
	if err := l.config.Store.ImportSpend(ctx, l.chargesOf); err != nil {
		return err
	}
	for _, b := range l.budgets {
		b.begin(time.Now())
		period := store.SpendFilter{From: store.DayOf(b.start), To: store.DayOf(b.end.AddDate(0, 0, -1))}
		rows, err := l.config.Store.Spend(ctx, period, 0, math.MaxInt32)
		if err != nil {
			return err
		}
		for _, row := range rows {
			b.add(row.Caller, amountOf(row.NanoUSD, row.Usage))
		}
	}
	l.loaded = true
	return nil
}

func (l *Ledger) chargesOf(record store.Record) (charges []store.Charge) {
	for _, call := range l.config.CallsOf(record) {
		charges = append(charges, call.chargeAt(record.Time))
	}
	return charges
}

func amountOf(nanoUSD int64, usage plugin.Usage) amount {
	return amount{nanoUSD: nanoUSD, tokens: usage.InputTokens + usage.OutputTokens}
}

// budgetsAt returns the budgets, of which those whose period has ended are in the next. It is called with mu held.
func (l *Ledger) budgetsAt(now time.Time) []*budget {
	for _, b := range l.budgets {
		if !now.Before(b.end) {
			b.begin(now)
		}
	}
	return l.budgets
}

// Admit refuses a caller's next call to a model if a budget is spent, or cannot tell whether it is.
func (l *Ledger) Admit(ctx context.Context, caller string, model *host.Model) error {
	if len(l.budgets) == 0 {
		return nil
	}
	if err := CheckPrice(l.config.Budgets, model.ID, model.Price); err != nil {
		return err
	}
	if err := l.Load(ctx); err != nil {
		return api.CodeStorageFailed.Errorf("the budgets admit no model call while spend cannot be read: %v", err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	var lastToOpen *budget
	for _, b := range l.budgetsAt(time.Now()) {
		if b.isSpentFor(caller) && (lastToOpen == nil || b.end.After(lastToOpen.end)) {
			lastToOpen = b
		}
	}
	if lastToOpen == nil {
		return nil
	}
	l.config.Metrics.BudgetRefused(lastToOpen.name())
	return api.CodeBudgetExceeded.Errorf("the budget of %s is spent; it opens again on %s at 00:00 UTC",
		lastToOpen.name(), store.DayOf(lastToOpen.end))
}

// Charge counts a call that has just ended against the budgets, and returns the charge for its turn to store.
func (l *Ledger) Charge(caller string, call Call) store.Charge {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	charge := call.chargeAt(now)
	for _, b := range l.budgetsAt(now) {
		b.add(caller, amountOf(charge.NanoUSD, plugin.Usage(charge.Tokens)))
	}
	if !charge.Unpriced {
		l.config.Metrics.Spent(charge.Model, float64(charge.NanoUSD)/store.NanosPerUSD, charge.Estimated)
	}
	return charge
}

// States returns how the budgets stand for a caller or, if that is empty, for everybody.
func (l *Ledger) States(ctx context.Context, caller string) ([]api.BudgetState, error) {
	if err := l.Load(ctx); err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	states := []api.BudgetState{}
	for _, b := range l.budgetsAt(time.Now()) {
		callers := []string{caller}
		if caller == "" && len(b.used) > 0 {
			callers = slices.Sorted(maps.Keys(b.used))
		}
		for _, one := range callers {
			states = append(states, b.stateFor(one))
		}
	}
	return states, nil
}

// usedShares has the share of each budget that is used, by its name. It is empty while that is not known.
func (l *Ledger) usedShares() map[string]float64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.loaded {
		return nil
	}
	shares := map[string]float64{}
	for _, b := range l.budgetsAt(time.Now()) {
		shares[b.name()] = b.usedShare()
	}
	return shares
}

// Warnings names each budget that is spent, for any caller.
func (l *Ledger) Warnings() (warnings []report.Warning) {
	for name, share := range l.usedShares() {
		if share >= 1 {
			warnings = append(warnings, report.Warning{Reason: report.WarningBudgetSpent, Name: name})
		}
	}
	slices.SortFunc(warnings, func(a, b report.Warning) int { return cmp.Compare(a.Name, b.Name) })
	return warnings
}
