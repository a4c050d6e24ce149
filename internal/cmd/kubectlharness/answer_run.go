package kubectlharness

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/oharness/oharness-operator/harness/api"
)

const answerFormsHelp = `Name the call by its Harness and ID, or by the HarnessRun that waits for it:

  NAME ID       the call with that id
  RUN           the one call for which that run waits; with --url, write hrun/RUN
  hrun/RUN ID   that call, if it is the run's`

// answerCommand makes a verb that answers a question of a Harness or of a run.
func (a *app) answerCommand(verb, short string, answerTo func(api.InteractionKind) api.Answer) *cobra.Command {
	byID := func(ctx context.Context, name string, ids []string) error {
		return a.answerByID(ctx, name, ids[0], answerTo)
	}
	cmd := a.commandWithIDs(verb+" NAME ID | RUN", short, 1, byID)
	cmd.Long = short + ".\n\n" + answerFormsHelp
	runByID := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return runByID(cmd, args)
		}
		name, hasKind := cutRunKind(args[0])
		if hasKind || len(args) == 1 && a.url == "" { // With --url, a lone argument is an ID.
			return a.answerRun(cmd.Context(), name, args[1:], answerTo)
		}
		return runByID(cmd, args)
	}
	return cmd
}

// answerRun answers the run's only open question, or the one that ids has.
func (a *app) answerRun(
	ctx context.Context,
	name string,
	ids []string,
	answerTo func(api.InteractionKind) api.Answer,
) error {
	k, err := a.kube()
	if err != nil {
		return err
	}
	run, err := k.harnessRun(ctx, name)
	if err != nil {
		return fmt.Errorf("%w; to answer for a Harness, give its NAME and an ID", err)
	}
	if run.Status.StartTime == nil || run.Status.Phase.Finished() {
		return fmt.Errorf("nothing waits for an answer; %s", describePhase(run))
	}
	talk, _, events, err := a.joinRun(ctx, run)
	if err != nil {
		return err
	}
	question, err := a.chooseQuestion(name, events, ids)
	if err != nil {
		return err
	}
	a.note("The call: %s %s", abbreviate(question.Tool, toolNameWidth), summaryOf(question))
	return a.answerAndPrint(ctx, talk.client, question, answerTo(question.Kind))
}

// chooseQuestion never picks among several that are open. It lists them.
func (a *app) chooseQuestion(name string, events []api.Event, ids []string) (none api.Interaction, _ error) {
	var open []api.Interaction
	for _, event := range events {
		open = openAfter(open, event)
	}
	if len(ids) > 0 {
		open = slices.DeleteFunc(open, func(q api.Interaction) bool { return q.ID != ids[0] })
	}
	switch {
	case len(open) == 0 && len(ids) > 0:
		return none, fmt.Errorf("run %q does not wait for an answer to %q", name, ids[0])
	case len(open) == 0:
		return none, fmt.Errorf("run %q does not wait for an answer", name)
	case len(open) > 1:
		for _, question := range open {
			a.showQuestion(question)
		}
		return none, fmt.Errorf("run %q waits for %d answers; name one as hrun/%[1]s ID", name, len(open))
	}
	return open[0], nil
}
