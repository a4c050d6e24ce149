package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
)

// Spent counts the cost of a call. Only a model that its provider lists has a price, so the label is bounded.
func (m *Metrics) Spent(model string, usd float64, estimated bool) {
	basis := "reported"
	if estimated {
		basis = "estimated"
	}
	m.spend.WithLabelValues(model, basis).Add(usd)
}

// BudgetRefused counts a model call that a spent budget has refused.
func (m *Metrics) BudgetRefused(budget string) { m.budgetRefusals.WithLabelValues(budget).Inc() }

// WatchBudgets has each scrape ask how much of each budget is used.
func (m *Metrics) WatchBudgets(usedShares func() map[string]float64) {
	gauge := prometheus.NewDesc("oharness_budget_used_ratio",
		"The share of a budget that is used in its period; for one per caller, the highest.", []string{"budget"}, nil)
	m.registry.MustRegister(prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		for budget, share := range usedShares() {
			out <- prometheus.MustNewConstMetric(gauge, prometheus.GaugeValue, share, budget)
		}
	}))
}
