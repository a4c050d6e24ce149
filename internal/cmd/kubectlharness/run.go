package kubectlharness

import (
	"context"
	"errors"
	"fmt"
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
With --url, a single argument is the prompt. The turn goes on through a restart of the harness.

` + exitCodesHelp

const exitCodesHelp = `The exit code is 0 when the turn completed, 1 when it failed, 2 when it could not be run, ` +
	`3 when it was cancelled,
and 4 when the harness stopped during it and could not resume it.`

type runFlags struct {
	sessionFlags
	output, schema           string
	detach, waitForApprovals bool
	attach                   []string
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
	cmd.Flags().BoolVar(&f.detach, "detach", false, `print the ids of the session and the turn for "wait", and return`)
	cmd.Flags().BoolVar(&f.waitForApprovals, "wait-for-approvals", false,
		`have a call that needs approval wait for "approve" or "deny", instead of refusing it`)
	cmd.Flags().StringVar(&f.schema, "schema", "",
		"file with a JSON Schema, as JSON or YAML; the reply is printed as JSON that fits it")
	cmd.Flags().StringArrayVar(&f.attach, "attach", nil, "image or text file to send with the prompt; may be repeated")
	f.addTo(cmd)
	return cmd
}

func (a *app) run(ctx context.Context, name, prompt string, f runFlags) error {
	if prompt == "" {
		return errors.New("the prompt is empty")
	}
	schema, err := readSchema(f.schema)
	if err != nil {
		return err
	}
	files, err := readAttachments(f.attach)
	if err != nil {
		return err
	}
	c, _, err := a.openConversation(ctx, name, f.sessionFlags)
	if err != nil {
		return err
	}
	t := newTurn(prompt, f.waitForApprovals)
	t.request.OutputSchema = schema
	if len(files) > 0 {
		t.request.Attachments = &files
	}
	if f.detach {
		return c.detach(ctx, t, f.output)
	}
	if err := c.ensureSessionFor(ctx, t); err != nil {
		return err
	}
	progress := progressNotes{app: a}
	if err := c.runTurn(ctx, t, progress.show); err != nil {
		return c.withTurnIDs(t, withUnknownSchema(err))
	}
	if schema != "" && t.Output == "" && f.output == "" {
		t.Text = "" // A program reads standard output.
	}
	return a.printOutcome(t.Turn, f.output)
}

func (c *conversation) detach(ctx context.Context, t *turn, output string) error {
	if err := c.ensureDurableSession(ctx); err != nil {
		return err
	}
	if err := c.withRetry(ctx, func() error { return c.submit(ctx, t) }); err != nil {
		return c.withTurnIDs(t, withUnknownSchema(c.withMissingRoutes(ctx, err)))
	}
	if output == "json" {
		return c.printJSON(map[string]string{"sessionId": c.session, "turnId": t.ID})
	}
	c.print("%s %s\n", c.session, t.ID)
	return nil
}

// withTurnIDs names a turn that may go on after the harness was lost from sight, so that nobody sends it again blindly.
func (c *conversation) withTurnIDs(t *turn, err error) error {
	if isTransient(err) && (t.accepted() || t.mayHaveArrived) {
		return fmt.Errorf("%w; the turn may still run, and its ids for \"wait\" are %s %s", err, c.session, t.ID)
	}
	return err
}

// withMissingRoutes replaces "not found" where the cause is the harness's age. Any other error stays as it is.
func (c *conversation) withMissingRoutes(ctx context.Context, err error) error {
	if codeOf(err) != api.CodeNotFound {
		return err
	}
	if _, err := c.client.Turns(ctx, c.session, ""); codeOf(err) == api.CodeMethodNotAllowed {
		return errNoDurableTurns
	}
	return err
}
