package kubectlharness

import (
	"strings"

	"github.com/oharness/oharness-operator/harness/api"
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
		if rest, continues := strings.CutPrefix(event.Text, c.streamed.String()); event.ParentCallID == "" && continues {
			c.print("%s", rest)
			c.streamed.WriteString(rest)
		}
		c.endReply()
		if event.Cut && event.ParentCallID == "" {
			c.note("The reply was cut off here.")
		}
		for _, call := range event.Calls {
			c.print("%s→ %s %s\n", indent, brief(call.Tool, 64), brief(string(call.Input), 70))
		}
	case api.EventToolResult:
		c.print("%s%s %s\n", indent, map[bool]string{false: "✓", true: "✗"}[event.IsError], brief(event.Text, map[bool]int{false: 90, true: 300}[event.IsError]))
	case api.EventTurnEnded:
		if c.endReply(); event.Turn.State == api.TurnCancelled {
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
