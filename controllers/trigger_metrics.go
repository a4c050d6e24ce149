package controllers

import (
	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

// triggerMetrics reads the state of triggers from the cache when it is scraped. Its counters name no trigger, since a
// stranger chooses the name in a request.
type triggerMetrics struct {
	cache                 client.Reader
	served                <-chan struct{}
	schedules, deliveries *prometheus.CounterVec
	condition, active     *prometheus.Desc
}

func newTriggerMetrics(cache client.Reader, served <-chan struct{}) *triggerMetrics {
	byOutcome := func(name, help string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{"outcome"})
	}
	return &triggerMetrics{
		cache: cache, served: served,
		schedules:  byOutcome("oharness_trigger_schedules_total", "Scheduled times that got a run, or were missed."),
		deliveries: byOutcome("oharness_trigger_deliveries_total", "Requests to webhooks."),
		condition: prometheus.NewDesc("oharness_trigger_condition", "1 for the state of each condition of a trigger.",
			[]string{"namespace", "trigger", "type", "status", "reason"}, nil),
		active: prometheus.NewDesc("oharness_trigger_active_runs", "Runs of a trigger that have not finished.",
			[]string{"namespace", "trigger"}, nil),
	}
}

func (m *triggerMetrics) Describe(out chan<- *prometheus.Desc) {
	m.schedules.Describe(out)
	m.deliveries.Describe(out)
	out <- m.condition
	out <- m.active
}

func (m *triggerMetrics) Collect(out chan<- prometheus.Metric) {
	m.schedules.Collect(out)
	m.deliveries.Collect(out)
	select {
	case <-m.served:
	default:
		return
	}
	var all v1.HarnessTriggerList
	listForScrape(m.cache, &all)
	for _, t := range all.Items {
		out <- prometheus.MustNewConstMetric(m.active, prometheus.GaugeValue, float64(t.Status.ActiveRuns),
			t.Namespace, t.Name)
		for _, c := range t.Status.Conditions {
			out <- prometheus.MustNewConstMetric(m.condition, prometheus.GaugeValue, 1,
				t.Namespace, t.Name, c.Type, string(c.Status), c.Reason)
		}
	}
}
