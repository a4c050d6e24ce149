package kubectlharness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/harness/api"
)

// cutRunKind takes the kind off an argument such as "hrun/nightly", which is how kubectl and "trigger" print a run.
func cutRunKind(arg string) (name string, found bool) {
	kind, name, found := strings.Cut(arg, "/")
	kind = strings.TrimSuffix(strings.ToLower(kind), ".oharness.dev")
	if found && slices.Contains([]string{"hrun", "harnessrun", "harnessruns"}, kind) {
		return name, true
	}
	return arg, false
}

func (k *kube) harnessRun(ctx context.Context, name string) (*v1.HarnessRun, error) {
	var run v1.HarnessRun
	err := k.Get(ctx, k.key(name), &run)
	switch {
	case meta.IsNoMatchError(err):
		return nil, errors.New("the cluster has no kind HarnessRun; upgrade the operator and its CRDs")
	case apierrors.IsNotFound(err):
		return nil, fmt.Errorf("there is no HarnessRun %q in namespace %q", name, k.namespace)
	}
	return &run, k.withMissingRight(err, "get", "harnessruns.oharness.dev")
}

// describePhase is a clause such as `run "nightly" is Pending: Harness "sre" is suspended`.
func describePhase(run *v1.HarnessRun) string {
	phase := fmt.Sprintf("run %q is %s", run.Name, run.Status.Phase)
	if run.Status.Message == "" {
		return phase
	}
	return phase + ": " + run.Status.Message
}

// joinRun connects to the agent of a run that has started, and returns the run's turn with its events so far. The
// session may have other turns too.
func (a *app) joinRun(ctx context.Context, run *v1.HarnessRun) (*conversation, *turn, []api.Event, error) {
	a.awaitsURL = true
	c, err := a.connect(ctx, run.Spec.HarnessRef.Name)
	if err != nil {
		return nil, nil, nil, err
	}
	var t turn
	err = a.withRetry(ctx, func() (err error) {
		t.Turn, err = c.Turn(ctx, run.Status.SessionID, string(run.UID))
		return err
	})
	if codeOf(err) == api.CodeNotFound {
		const format = "the agent does not have the turn of run %q: its session has expired, or was deleted or lost"
		return nil, nil, nil, fmt.Errorf(format, run.Name)
	}
	if err != nil {
		return nil, nil, nil, err
	}
	talk := &conversation{app: a, client: c}
	events, err := talk.join(ctx, run.Status.SessionID)
	events = slices.DeleteFunc(events, func(event api.Event) bool { return event.TurnID != t.ID })
	for _, event := range events {
		t.track(event)
	}
	return talk, &t, events, err
}

func (a *app) completeRun(cmd *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	var list v1.HarnessRunList
	if k, err := a.kube(); err == nil && len(args) == 0 {
		_ = k.List(cmd.Context(), &list, client.InNamespace(k.namespace)) // Completion has no way to complain.
	}
	for _, run := range list.Items {
		names = append(names, run.Name)
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
