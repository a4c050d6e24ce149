package agent

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/store"
)

func TestTimelineCountsEachMomentOnce(t *testing.T) {
	var line timeline
	at := func(second int64, event api.Event, details store.Details) {
		event.Time = time.Unix(second, 0)
		line.apply(store.Record{Event: event, Details: details})
	}
	seconds := func(n int) time.Duration { return time.Duration(n) * time.Second }
	inModel := func(model, retry int) store.Details {
		return store.Details{Spent: store.Spent{Model: seconds(model), Retry: seconds(retry)}}
	}
	var none store.Details
	at(0, api.Event{Type: api.EventTurnStarted}, store.Details{Spent: store.Spent{Queued: 7 * time.Second}})
	at(6, api.Event{Type: api.EventMessage, Model: "a/first"}, inModel(2, 3))
	// Two calls run side by side, and then one waits for a person through a restart.
	at(9, api.Event{Type: api.EventToolResult}, none)
	at(10, api.Event{Type: api.EventToolResult}, none)
	at(10, api.Event{Type: api.EventInteractionOpened}, none)
	at(110, api.Event{Type: api.EventInteractionClosed}, none)
	at(112, api.Event{Type: api.EventTurnResumed}, store.Details{TakenUp: true})
	// A subagent's tool is lost in a crash.
	at(117, api.Event{Type: api.EventMessage, Model: "a/sub", ParentCallID: "task"}, inModel(5, 0))
	at(137, api.Event{Type: api.EventToolResult, ParentCallID: "task"}, store.Details{TakenUp: true})
	at(137, api.Event{Type: api.EventTurnResumed}, none)
	at(138, api.Event{Type: api.EventTurnEnded}, inModel(0, 1))

	var turn api.Turn
	line.describe(&turn)
	NewWithT(t).Expect(turn).To(Equal(api.Turn{Model: "a/first", Timing: api.Timing{
		TotalMS: 145_000, QueuedMS: 7000, ModelMS: 7000, RetryMS: 4000, ToolMS: 4000,
		WaitingMS: 100_000, PausedMS: 22_000,
	}}))
}
