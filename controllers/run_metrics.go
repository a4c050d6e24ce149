package controllers

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

// runMetrics counts the runs in the cache when it is scraped, so no series outlives them.
type runMetrics struct {
	cache    client.Reader
	runs     *prometheus.Desc
	finished *prometheus.CounterVec
	duration prometheus.Histogram
}

func newRunMetrics(cache client.Reader) *runMetrics {
	finished := prometheus.CounterOpts{Name: "oharness_runs_finished_total", Help: "Runs that have finished."}
	return &runMetrics{
		cache: cache,
		runs: prometheus.NewDesc("oharness_runs", "Runs that exist.",
			[]string{"namespace", "harness", "phase", "reason"}, nil),
		finished: prometheus.NewCounterVec(finished, []string{"phase", "reason"}),
		duration: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "oharness_run_duration_seconds", Help: "Time from the creation of a run to its end.",
			Buckets: prometheus.ExponentialBuckets(1, 4, 10),
		}),
	}
}

// Start shows the series while this operator leads.
func (m *runMetrics) Start(ctx context.Context) error {
	unregister := registerCollector(m)
	defer unregister()
	<-ctx.Done()
	return nil
}

func (m *runMetrics) countFinished(run *v1.HarnessRun) {
	m.finished.WithLabelValues(string(run.Status.Phase), run.Status.Reason).Inc()
	m.duration.Observe(run.Status.CompletionTime.Sub(run.CreationTimestamp.Time).Seconds())
}

func (m *runMetrics) Describe(out chan<- *prometheus.Desc) {
	m.finished.Describe(out)
	m.duration.Describe(out)
	out <- m.runs
}

func (m *runMetrics) Collect(out chan<- prometheus.Metric) {
	m.finished.Collect(out)
	m.duration.Collect(out)
	var list v1.HarnessRunList
	listForScrape(m.cache, &list)
	counts := map[[4]string]float64{}
	for i := range list.Items {
		run := &list.Items[i]
		counts[[4]string{run.Namespace, run.Spec.HarnessRef.Name, string(run.Status.Phase), run.Status.Reason}]++
	}
	for labels, count := range counts {
		out <- prometheus.MustNewConstMetric(m.runs, prometheus.GaugeValue, count, labels[:]...)
	}
}
