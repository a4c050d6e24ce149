package kubectlharness

import (
	"strings"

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
	switch event.Type {
	case api.EventDelta:
		c.print("%s", event.Text)
		c.streamed.WriteString(event.Text)
	case api.EventRetry:
		c.endReply()
		c.note("Trying again: %s.", event.Text)
	case api.EventMessage:
		rest, continues := strings.CutPrefix(event.Text, c.streamed.String())
		if event.ParentCallID == "" && continues {
			c.print("%s", rest)
			c.streamed.WriteString(rest)
		}
		c.endReply()
		if event.Cut && event.ParentCallID == "" {
			c.note("The reply was cut off here.")
		}
		for _, call := range event.Calls {
			input := abbreviate(string(call.Input), inputWidth)
			c.print("%s→ %s %s\n", indent, abbreviate(call.Tool, toolNameWidth), input)
		}
	case api.EventToolResult:
		if event.IsError {
			c.print("%s✗ %s\n", indent, abbreviate(event.Text, errorWidth))
		} else {
			c.print("%s✓ %s\n", indent, abbreviate(event.Text, resultWidth))
		}
	case api.EventTurnEnded:
		c.endReply()
		if event.Turn.State == api.TurnCancelled {
			c.note("\nTurn cancelled.")
		} else if event.Turn.Error != nil {
			c.note("\nTurn %s: %s.", event.Turn.State, event.Turn.Error.Message)
		}
	default:
	}
}

func (c *chat) endReply() {
	if text := c.streamed.String(); text != "" && !strings.HasSuffix(text, "\n") {
		c.print("\n")
	}
	c.streamed.Reset()
}
