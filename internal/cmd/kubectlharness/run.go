package kubectlharness

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/internal/document"
)

// maxPrompt is a little above what a harness takes, so that the harness is the one to name the limit.
const maxPrompt = 2 << 20

const runHelp = `Run one unattended turn, and print the reply. ` +
	`Without PROMPT, or with "-", it is read from standard input.
With --url, a single argument is the prompt.

The exit code is 0 when the turn completed, 1 when it failed, 2 when it could not be run, 3 when it was cancelled,
and 4 when the harness stopped during it.`

type runFlags struct {
	output, session, model string
	plan                   bool
}

func (f *runFlags) addSessionFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.session, "session", "", "id of a session to go on with (default: a new one)")
	cmd.Flags().StringVar(&f.model, "model", "", "provider/model for the session (default: the harness's)")
	cmd.Flags().BoolVar(&f.plan, "plan", false, "refuse every tool that changes something")
}

// openConversation connects, and returns the events so far of the session that the flags select.
func (a *app) openConversation(
	ctx context.Context,
	name string,
	f runFlags,
) (_ *conversation, past []api.Event, err error) {
	c := &conversation{app: a}
	if f.model != "" {
		c.settings.Model = &f.model
	}
	if f.plan {
		c.settings.PlanMode = &f.plan
	}
	c.client, err = a.connect(ctx, name)
	if err != nil || f.session == "" {
		return c, nil, err
	}
	past, err = c.resume(ctx, f.session)
	return c, past, err
}

func (a *app) runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run NAME [PROMPT]",
		Short: "Run one unattended turn, and print the reply",
		Long:  runHelp,
		Args:  cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if a.url != "" && len(args) < 2 {
				args = append([]string{""}, args...)
			}
			if len(args) == 0 || f.output != "" && f.output != "json" {
				return errors.New(`name a Harness, or give --url; -o takes "json" alone`)
			}
			prompt := strings.Join(args[1:], "")
			if len(args) == 1 || prompt == "-" {
				data, err := io.ReadAll(io.LimitReader(os.Stdin, maxPrompt))
				if err != nil {
					return err
				}
				prompt = strings.ReplaceAll(string(document.Text(data)), "\r\n", "\n")
			}
			return a.run(cmd.Context(), args[0], strings.TrimSpace(prompt), f)
		},
	}
	cmd.Flags().StringVarP(&f.output, "output", "o", "", `"json" prints the API's turn result`)
	f.addSessionFlags(cmd)
	return cmd
}

func (a *app) run(ctx context.Context, name, prompt string, f runFlags) error {
	if prompt == "" {
		return errors.New("the prompt is empty")
	}
	c, _, err := a.openConversation(ctx, name, f)
	if err != nil {
		return err
	}
	turn, err := c.turn(ctx, api.TurnRequest{Text: prompt}, func(api.Event) {})
	if err != nil {
		return err
	}
	a.exitCode = exitCodeOf(turn.State)
	if f.output == "json" {
		return json.NewEncoder(a.out).Encode(turn) // What a.out escapes is still valid JSON.
	}
	if turn.Text != "" {
		a.print("%s\n", strings.TrimSuffix(turn.Text, "\n"))
	}
	if turn.Error != nil {
		a.note("Turn %s: %s.", turn.State, turn.Error.Message)
	}
	return nil
}

func exitCodeOf(state api.TurnState) int {
	switch state {
	case api.TurnFailed:
		return exitFailed
	case api.TurnCancelled:
		return exitCancelled
	case api.TurnInterrupted:
		return exitInterrupted
	default:
		return 0
	}
}
