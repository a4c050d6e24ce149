package controllers

import (
	"context"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

// metrics reads the state of Harnesses from the cache when it is scraped, so no series outlives its Harness.
type metrics struct {
	cache             client.Reader
	steps             *prometheus.CounterVec
	condition, plugin *prometheus.Desc
}

func newMetrics(cache client.Reader) *metrics {
	steps := prometheus.CounterOpts{Name: "oharness_rollout_steps_total", Help: "Writes of rollouts."}
	return &metrics{
		cache: cache,
		steps: prometheus.NewCounterVec(steps, []string{"step"}),
		condition: prometheus.NewDesc("oharness_harness_condition", "1 for the state of each condition of a Harness.",
			[]string{"namespace", "harness", "type", "status", "reason"}, nil),
		plugin: prometheus.NewDesc("oharness_harness_plugin", "1 for the state of each plugin of a Harness.",
			[]string{"namespace", "harness", "plugin", "state"}, nil),
	}
}

func (m *metrics) Describe(out chan<- *prometheus.Desc) {
	m.steps.Describe(out)
	out <- m.condition
	out <- m.plugin
}

func (m *metrics) Collect(out chan<- prometheus.Metric) {
	m.steps.Collect(out)
	var harnesses v1.HarnessList
	listForScrape(m.cache, &harnesses)
	for _, h := range harnesses.Items {
		for _, c := range h.Status.Conditions {
			if !strings.HasPrefix(c.Type, v1.PluginConditionPrefix) {
				out <- prometheus.MustNewConstMetric(m.condition, prometheus.GaugeValue, 1,
					h.Namespace, h.Name, c.Type, string(c.Status), c.Reason)
			}
		}
		for _, p := range h.Status.Plugins {
			out <- prometheus.MustNewConstMetric(m.plugin, prometheus.GaugeValue, 1,
				h.Namespace, h.Name, p.ID, p.State)
		}
	}
}

// registerCollector shows a collector's series. Of two operators in one process, the first has them.
func registerCollector(collector prometheus.Collector) (undo func()) {
	if err := ctrlmetrics.Registry.Register(collector); err != nil {
		return func() {}
	}
	return func() { ctrlmetrics.Registry.Unregister(collector) }
}

// listForScrape lists the cache's own objects, which must not be changed.
func listForScrape(cache client.Reader, list client.ObjectList) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	_ = cache.List(ctx, list, client.UnsafeDisableDeepCopy) // A cache that is starting has no series yet.
}
