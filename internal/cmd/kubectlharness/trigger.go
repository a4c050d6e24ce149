package kubectlharness

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

func (a *app) triggerCommand() *cobra.Command {
	return &cobra.Command{
		Use: "trigger NAME", Short: "Make a run of a HarnessTrigger now, and print its name",
		Long: "Make a run of a HarnessTrigger now, and print its name.\n\n" +
			"The run is made also if the trigger is suspended or has active runs. A webhook's run has no data.",
		Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeTrigger,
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
	err := k.Get(ctx, k.key(name), &trigger)
	switch {
	case meta.IsNoMatchError(err):
		return errors.New("the cluster has no kind HarnessTrigger; upgrade the operator and its CRDs")
	case apierrors.IsNotFound(err):
		return fmt.Errorf("there is no HarnessTrigger %q in namespace %q", name, k.namespace)
	case err != nil:
		return k.withMissingRight(err, "get", "harnesstriggers.oharness.dev")
	}
	run := trigger.NewRun()
	if err := k.Create(ctx, run); err != nil {
		return k.withMissingRight(err, "create", "harnessruns.oharness.dev")
	}
	a.print("harnessrun.oharness.dev/%s\n", run.Name)
	return nil
}

func (a *app) completeTrigger(
	cmd *cobra.Command,
	args []string,
	_ string,
) (names []string, _ cobra.ShellCompDirective) {
	var list v1.HarnessTriggerList
	if k, err := a.kube(); err == nil && len(args) == 0 {
		_ = k.List(cmd.Context(), &list, client.InNamespace(k.namespace)) // Completion has no way to complain.
	}
	for _, trigger := range list.Items {
		names = append(names, trigger.Name)
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
