package kubectlharness

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/client"
)

// summaryWidth is how many characters are shown of the input of a call that waits.
const summaryWidth = 200

func (a *app) approvalsCommand() *cobra.Command {
	var output string
	const short = "List the calls that wait for a person, oldest first"
	cmd := a.commandWithName("approvals NAME", short, func(ctx context.Context, name string) error {
		return a.listApprovals(ctx, name, output)
	})
	cmd.Flags().StringVarP(&output, "output", "o", "", `"json" prints the API's list, with each input in full`)
	return cmd
}

func (a *app) listApprovals(ctx context.Context, name, output string) error {
	if err := checkJSONOutput(output); err != nil {
		return err
	}
	c, err := a.connect(ctx, name)
	if err != nil {
		return err
	}
	open, err := a.openQuestions(ctx, c)
	if err != nil {
		return err
	}
	if output == "json" {
		return a.printJSON(api.List[api.Interaction]{Items: open})
	}
	if len(open) == 0 {
		a.note("Nothing waits for an answer.")
		return nil
	}
	rows := [][]string{{"ID", "SESSION", "AGE", "TOOL", "INPUT"}}
	for _, q := range open {
		age := duration.HumanDuration(time.Since(q.CreatedAt))
		rows = append(rows, []string{q.ID, q.SessionID, age, abbreviate(q.Tool, toolNameWidth), summaryOf(q)})
	}
	a.table(rows)
	return nil
}

func (a *app) openQuestions(ctx context.Context, c *client.Client) (open []api.Interaction, err error) {
	err = a.withRetry(ctx, func() (err error) {
		open, err = c.Interactions(ctx)
		return err
	})
	return open, err
}

// summaryOf says on one line what a question asks.
func summaryOf(q api.Interaction) string {
	text := readableJSON(q.Input)
	if q.Kind == api.KindConnect {
		text = "connect " + q.Service
	}
	return abbreviate(escapeInvisible(text), summaryWidth)
}
