package kubectlharness

import (
	"context"
	"fmt"
	"slices"
	"strings"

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
	return &run, k.get(ctx, "HarnessRun", "harnessruns.oharness.dev", name, &run)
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
