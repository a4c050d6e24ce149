package kubectlharness

import (
	"github.com/oharness/oharness-operator/harness/api"
)

// These are how many characters are shown of a call and of its result.
const (
	toolNameWidth = 64
	inputWidth    = 70
	resultWidth   = 90
	errorWidth    = 300
)

func (c *chat) show(event api.Event) {
	indent := "  "
	if event.ParentCallID != "" {
		indent = "    "
	}
	c.open = openAfter(c.open, event)
	c.progress.showPause(event)
	switch event.Type {
	case api.EventDelta:
		c.reply.add(event.Text)
	case api.EventTurnPaused, api.EventTurnResumed:
		c.reply.rewind()
	case api.EventRetry:
		c.reply.end()
		if event.WaitMS > 0 {
			c.note("Trying again in %s: %s.", shortDuration(event.WaitMS), event.Text)
		} else {
			c.note("Trying again: %s.", event.Text)
		}
	case api.EventOutputRejected:
		c.note("The answer does not fit the schema: %s.", abbreviate(event.Text, errorWidth))
	case api.EventMessage:
		if event.ParentCallID == "" {
			c.reply.complete(event.Text)
		}
		c.reply.end()
		if event.Cut && event.ParentCallID == "" {
			c.note("The reply was cut off here.")
		}
		for _, call := range event.Calls {
			input := abbreviate(readableJSON(call.Input), inputWidth)
			c.print("%s→ %s %s\n", indent, abbreviate(call.Tool, toolNameWidth), input)
		}
	case api.EventToolResult:
		if event.IsError {
			c.print("%s✗ %s\n", indent, abbreviate(event.Text, errorWidth))
		} else {
			c.print("%s✓ %s\n", indent, abbreviate(event.Text, resultWidth))
		}
	case api.EventTurnEnded:
		c.reply.end()
		if summary := turnSummary(*event.Turn); summary != "" {
			c.note("%s", summary)
		}
		if event.Turn.State == api.TurnCancelled {
			c.note("\nTurn cancelled.")
		} else if event.Turn.Error != nil {
			c.note("\nTurn %s: %s.", event.Turn.State, event.Turn.Error.Message)
		}
	default:
	}
}
