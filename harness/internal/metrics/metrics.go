// Package metrics counts what one harness does. Label values come from fixed words and registered names only, so that
// neither a user nor a model can grow them or read anything from them.
package metrics

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/report"
)

// Metrics has a registry of its own, so that two harnesses in one process share nothing.
type Metrics struct {
	registry                                        *prometheus.Registry
	running                                         prometheus.Gauge
	turnSeconds                                     prometheus.Histogram
	turns, modelCalls, tokens, toolCalls, decisions *prometheus.CounterVec
	spend, budgetRefusals                           *prometheus.CounterVec
	resumes                                         *prometheus.CounterVec
}

// New returns metrics that also read the state of plugins and the count of dropped audit events when scraped.
func New(plugins func() []report.Plugin, droppedAuditEvents func() int64) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	state := prometheus.NewDesc("oharness_plugin_state", "1 for the state that a plugin is in.",
		[]string{"plugin", "state"}, nil)
	registry.MustRegister(prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		for _, p := range plugins() {
			out <- prometheus.MustNewConstMetric(state, prometheus.GaugeValue, 1, p.ID, string(p.State))
		}
	}))
	add := promauto.With(registry)
	add.NewCounterFunc(
		prometheus.CounterOpts{
			Name: "oharness_audit_events_dropped_total",
			Help: "Audit events that found a sink's queue full.",
		},
		func() float64 { return float64(droppedAuditEvents()) },
	)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	return &Metrics{
		registry: registry,
		running:  add.NewGauge(prometheus.GaugeOpts{Name: "oharness_turns_running", Help: "Turns that are running."}),
		turnSeconds: add.NewHistogram(prometheus.HistogramOpts{
			Name:    "oharness_turn_duration_seconds",
			Help:    "How long turns took.",
			Buckets: prometheus.ExponentialBuckets(0.25, 3, 9),
		}),
		turns:      counter("oharness_turns_total", "Turns that ended.", "state"),
		resumes:    counter("oharness_turns_resumed_total", "Times that a durable turn went on.", "after"),
		modelCalls: counter("oharness_model_calls_total", "Model calls, retries included.", "provider", "outcome"),
		tokens: counter("oharness_tokens_total", "Tokens used. The cache kinds are parts of input.", "provider",
			"kind"),
		spend: counter("oharness_spend_usd_total", "What model calls have cost, in US dollars.", "model",
			"basis"),
		budgetRefusals: counter("oharness_budget_refusals_total", "Model calls that a spent budget refused.", "budget"),
		toolCalls:      counter("oharness_tool_calls_total", "Tool calls that were executed.", "tool", "outcome"),
		decisions: counter("oharness_permission_decisions_total", "Decisions about tool calls.", "decision",
			"source"),
	}
}

// Handler serves the metrics.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

// WatchTurns has each scrape ask how many durable turns are in a state. A count that fails is left out.
func (m *Metrics) WatchTurns(count func(api.TurnState) (int, error)) {
	gauges := map[api.TurnState]*prometheus.Desc{
		api.TurnQueued:  prometheus.NewDesc("oharness_turns_queued", "Durable turns that have not started.", nil, nil),
		api.TurnWaiting: prometheus.NewDesc("oharness_turns_waiting", "Durable turns that await approval.", nil, nil),
	}
	m.registry.MustRegister(prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		for state, gauge := range gauges {
			if n, err := count(state); err == nil {
				out <- prometheus.MustNewConstMetric(gauge, prometheus.GaugeValue, float64(n))
			}
		}
	}))
}

// TurnRunning changes the count of running turns.
func (m *Metrics) TurnRunning(change float64) { m.running.Add(change) }

// TurnResumed counts a durable turn that goes on, after an answer or else after a restart.
func (m *Metrics) TurnResumed(afterAnswer bool) {
	after := "restart"
	if afterAnswer {
		after = "answer"
	}
	m.resumes.WithLabelValues(after).Inc()
}

// TurnEnded counts the end of a turn.
func (m *Metrics) TurnEnded(state api.TurnState, took time.Duration) {
	m.turns.WithLabelValues(string(state)).Inc()
	m.turnSeconds.Observe(took.Seconds())
}

// ModelCall counts one attempt at a model call.
func (m *Metrics) ModelCall(provider string, failed bool) {
	outcome := "ok"
	if failed {
		outcome = "error"
	}
	m.modelCalls.WithLabelValues(provider, outcome).Inc()
}

// Tokens counts the usage of a reply.
func (m *Metrics) Tokens(provider string, usage plugin.Usage) {
	add := func(kind string, n int64) { m.tokens.WithLabelValues(provider, kind).Add(float64(max(n, 0))) }
	add("input", usage.InputTokens)
	add("output", usage.OutputTokens)
	add("cache_read", usage.CacheReadTokens)
	add("cache_write", usage.CacheWriteTokens)
}

// Audited counts a decision or a tool call, also when audit is off.
func (m *Metrics) Audited(event plugin.AuditEvent) {
	if event.Type == plugin.AuditPermission {
		m.decisions.WithLabelValues(event.Decision, event.Source).Inc()
	} else {
		m.toolCalls.WithLabelValues(event.Tool, event.Outcome).Inc()
	}
}
