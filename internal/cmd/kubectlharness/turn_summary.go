package kubectlharness

import (
	"fmt"
	"strings"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
)

// turnSummary says in one line which model answered, with how many tokens, and where the time went. It is empty if no
// model did, or the harness is too old to tell.
func turnSummary(turn api.Turn) string {
	if turn.Model == "" {
		return ""
	}
	timing := turn.Timing
	var parts []string
	add := func(name string, milliseconds int64) {
		if milliseconds > 0 {
			parts = append(parts, name+" "+shortDuration(milliseconds))
		}
	}
	add("queue", timing.QueuedMS)
	add("model", timing.ModelMS)
	add("retries", timing.RetryMS)
	add("tools", timing.ToolMS)
	add("waiting", timing.WaitingMS)
	add("paused", timing.PausedMS)
	summary := fmt.Sprintf("%s, %d tokens in and %d out, %s",
		turn.Model, turn.Usage.InputTokens, turn.Usage.OutputTokens, shortDuration(timing.TotalMS))
	if len(parts) > 0 {
		summary += " (" + strings.Join(parts, ", ") + ")"
	}
	return summary
}

func shortDuration(milliseconds int64) string {
	duration := time.Duration(milliseconds) * time.Millisecond
	if duration >= time.Second {
		duration = duration.Round(time.Second / 10)
	}
	return duration.String()
}
