package agent

import (
	"slices"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/store"
)

// markActing gives the turn's fingerprint to a message with a call that may change something. A call is on disk before
// it runs, so not even a crash hides from a repeat of the request that the turn has acted.
func (a *agent) markActing(message *store.Record) {
	if a.Fingerprint != "" && slices.ContainsFunc(message.Calls, a.mayChangeSomething) {
		message.ActsFor = a.Fingerprint
		a.acted.Store(true)
	}
}

func (a *agent) mayChangeSomething(call api.ToolCall) bool {
	tool, known := a.tools[call.Tool]
	if !known {
		return false
	}
	spec := tool.Describe()
	return !spec.ReadOnly && !spec.SessionLocal
}

// HasActed reports whether a turn with a Fingerprint has called a tool that may change something.
func (t *Turn) HasActed() bool { return t.acted.Load() }
