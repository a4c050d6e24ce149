package agent

import (
	"context"
	"fmt"
	"strings"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/internal/schema"
)

const (
	// maxMends is how often a model is told that its answer does not fit, and may give another.
	maxMends = 2
	// maxMisfit is the size of the reason, in bytes. It may quote all of the answer.
	maxMisfit = 1024

	outputInstructions = "# Your answer\nA program reads your final reply of this turn. Use your tools as usual. " +
		"Then, whatever else you are asked for, reply with nothing but one JSON value that fits this JSON Schema:\n"
	mendRequest = "Your answer does not fit the JSON Schema in the system prompt: %s\n\n" +
		"Reply again, with nothing but the corrected JSON. Do not repeat an action that you have already taken."
)

// outputCheck holds the answer of a turn to its OutputSchema.
type outputCheck struct {
	mends int
	// accepted is the JSON of the answer that fits.
	accepted api.JSON
}

// owesOutput is false for a subagent, which answers its parent in prose.
func (a *agent) owesOutput() bool { return a.depth == 0 && a.OutputSchema != "" }

// checkOutput reports whether a reply without calls ends the agent's work. If not, it has asked the model to mend it.
func (a *agent) checkOutput(ctx context.Context, reply string) (isFinal bool, err error) {
	if !a.owesOutput() {
		return true, nil
	}
	wanted, err := schema.CompileOutput([]byte(a.OutputSchema))
	if err != nil { // Another release has accepted the turn.
		return true, api.CodeInvalidRequest.Errorf("outputSchema %v", err)
	}
	output, err := wanted.Read(reply)
	if err == nil {
		a.output.accepted = api.JSON(output)
		return true, nil
	}
	misfit := strings.ReplaceAll(truncate(err.Error(), maxMisfit), "\n", " ")
	if a.output.mends >= maxMends {
		const format = "the model's answer does not fit outputSchema after %d attempts: %s"
		return true, api.CodeInvalidOutput.Errorf(format, maxMends+1, misfit)
	}
	a.output.mends++
	a.record(store.Record{Event: api.Event{Type: api.EventOutputRejected, Text: misfit}})
	a.commit(ctx)
	return false, nil
}

func mendRequestOf(rejected store.Record) string { return fmt.Sprintf(mendRequest, rejected.Text) }
