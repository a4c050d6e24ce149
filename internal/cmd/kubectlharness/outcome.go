package kubectlharness

import (
	"strings"

	"github.com/oharness/oharness-operator/harness/api"
)

// printOutcome also sets the exit code.
func (a *app) printOutcome(turn api.Turn, output string) error {
	a.exitCode = exitCodeOf(turn.State)
	if output == "json" {
		return a.printJSON(turn)
	}
	if text := printedReply(turn); text != "" {
		a.print("%s\n", strings.TrimSuffix(text, "\n"))
	}
	if turn.Error != nil {
		a.note("Turn %s: %s.", turn.State, turn.Error.Message)
	}
	return nil
}

func exitCodeOf(state api.TurnState) int {
	switch state {
	case api.TurnFailed:
		return exitTurnFailed
	case api.TurnCancelled:
		return exitTurnCancelled
	case api.TurnInterrupted:
		return exitTurnInterrupted
	default:
		return 0
	}
}

// printedReply gives a program no answer that has failed its check.
func printedReply(turn api.Turn) string {
	switch {
	case turn.Output != "":
		return string(turn.Output)
	case turn.Error != nil && turn.Error.Code == api.CodeInvalidOutput:
		return ""
	default:
		return turn.Text
	}
}
