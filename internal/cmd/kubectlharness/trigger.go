package kubectlharness

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

func (a *app) triggerCommand() *cobra.Command {
	return &cobra.Command{
		Use: "trigger NAME", Short: "Make a run of a HarnessTrigger now, and print its name",
		Long: "Make a run of a HarnessTrigger now, and print its name.\n\n" +
			"The run is made also if the trigger is suspended or has active runs. A webhook's run has no data.",
		Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeFrom(&v1.HarnessTriggerList{}),
		RunE: func(cmd *cobra.Command, args []string) error { return a.trigger(cmd.Context(), args[0]) },
	}
}

func (a *app) trigger(ctx context.Context, name string) error {
	if a.url != "" {
		return errors.New("trigger acts on a HarnessTrigger in a cluster, and takes no --url")
	}
	k, err := a.kube()
	if err != nil {
		return err
	}
	return a.runTrigger(ctx, k, name)
}

func (a *app) runTrigger(ctx context.Context, k *kube, name string) error {
	var trigger v1.HarnessTrigger
	if err := k.get(ctx, "HarnessTrigger", "harnesstriggers.oharness.dev", name, &trigger); err != nil {
		return err
	}
	run := trigger.NewRun()
	if err := k.Create(ctx, run); err != nil {
		return k.withMissingRight(err, "create", "harnessruns.oharness.dev")
	}
	a.print("harnessrun.oharness.dev/%s\n", run.Name)
	return nil
}
