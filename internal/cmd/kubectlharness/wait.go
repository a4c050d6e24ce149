package kubectlharness

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/oharness/oharness-operator/harness/api"
)

func (a *app) waitCommand() *cobra.Command {
	var output string
	const short = `Wait for a turn of "run --detach" to end, and print the reply`
	wait := func(ctx context.Context, name string, ids []string) error {
		return a.wait(ctx, name, ids[0], ids[1], output)
	}
	cmd := a.commandWithIDs("wait NAME SESSION TURN", short, 2, wait)
	cmd.Long = short + ". Ctrl-C leaves the turn running.\n\n" + exitCodesHelp
	cmd.Flags().StringVarP(&output, "output", "o", "", `"json" prints the API's turn result`)
	return cmd
}

func (a *app) wait(ctx context.Context, name, sessionID, turnID, output string) error {
	if err := checkJSONOutput(output); err != nil {
		return err
	}
	a.awaitsURL = true
	c, err := a.connect(ctx, name)
	if err != nil {
		return err
	}
	talk := &conversation{app: a, client: c, session: sessionID}
	outcome, err := talk.awaitTurn(ctx, turnID)
	if err != nil {
		return err
	}
	return a.printOutcome(outcome, output)
}

func (c *conversation) awaitTurn(ctx context.Context, id string) (api.Turn, error) {
	var t turn
	err := c.withRetry(ctx, func() (err error) {
		t.Turn, err = c.client.Turn(ctx, c.session, id)
		return err
	})
	if err != nil || t.State.Ended() {
		return t.Turn, c.withMissingRoutes(ctx, err)
	}
	past, err := c.join(ctx, c.session)
	if err != nil {
		return t.Turn, err
	}
	progress := progressNotes{app: c.app}
	var open []api.Interaction
	for _, event := range past {
		if event.Type == api.EventTurnEnded && event.TurnID == id {
			return *event.Turn, nil
		}
		open = openAfter(open, event)
		progress.track(event)
		t.track(event)
	}
	for _, question := range open {
		c.showQuestion(question)
	}
	err = c.follow(ctx, &t, progress.show)
	return t.Turn, err
}
