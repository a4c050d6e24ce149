package host

import (
	"slices"

	"github.com/oharness/oharness-operator/harness/plugin"
)

// Audit hands each sink its own copy of the event. It never blocks.
func (r *Registry) Audit(event plugin.AuditEvent) {
	for _, in := range r.table.Load().owners {
		for _, q := range in.queues {
			q.push(event)
		}
	}
}

// DroppedAuditEvents counts the events that found a sink's queue full.
func (r *Registry) DroppedAuditEvents() int64 { return r.dropped.Load() }

// WantsSpans reports whether any plugin has a sink for them.
func (r *Registry) WantsSpans() bool {
	return slices.ContainsFunc(r.table.Load().owners, func(in *instance) bool { return len(in.spanQueues) > 0 })
}

// Span hands each sink its own copy of the span. It never blocks.
func (r *Registry) Span(span plugin.Span) {
	for _, in := range r.table.Load().owners {
		for _, q := range in.spanQueues {
			q.push(span)
		}
	}
}
