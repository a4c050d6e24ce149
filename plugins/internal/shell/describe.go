package shell

import (
	"fmt"
	"strings"

	"github.com/oharness/oharness-operator/internal/sandbox"
)

var errStopped = fmt.Errorf("%w: the sandbox was stopped during the command", sandbox.ErrOutcomeUnknown)

func outcomeUnknown(cause error, seen sandbox.Status) error {
	const advice = "The command was not run again. Check what it has done before you repeat it."
	if seen.Output == "" {
		return fmt.Errorf("%w. %s", cause, advice)
	}
	return fmt.Errorf("%w. %s Its output until then:\n%s", cause, advice, seen.Output)
}

// describeQuietly is describe, but adds nothing to the output of a plain success.
func describeQuietly(id string, status sandbox.Status) string {
	if status.ExitCode == 0 && len(remarks(id, status)) == 0 {
		return status.Output
	}
	return describe(id, status)
}

// describe returns the output, and below it in brackets what became of the command.
func describe(id string, status sandbox.Status) string {
	text := status.Output
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text + "[" + strings.Join(append([]string{describeState(status)}, remarks(id, status)...), "; ") + "]"
}

func describeState(status sandbox.Status) string {
	switch status.State {
	case sandbox.Running:
		return fmt.Sprintf("still running; for newer output, pass from=%d", status.Next)
	case sandbox.Exited:
		return fmt.Sprintf("exit code %d", status.ExitCode)
	case sandbox.TimedOut:
		return "timed out, and was killed"
	case sandbox.Killed:
		return "killed"
	case sandbox.Abandoned:
		return "killed, because the harness had lost touch with the sandbox"
	default:
		return errStopped.Error()
	}
}

func remarks(id string, status sandbox.Status) []string {
	var all []string
	if status.OutOfMemory {
		all = append(all, "the sandbox ran out of memory meanwhile, and a process was killed for it")
	}
	if status.DiskFull {
		all = append(all, "the sandbox's disk is full")
	}
	if status.Lingers {
		all = append(all, "processes that it started still run, under the id "+id)
	}
	return all
}
