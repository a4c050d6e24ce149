package controllers

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/runs"
)

// These indexes leave finished runs out, so that no event costs more for them.
const (
	activeRunsByHarness = "activeHarness"
	activeRunsBySession = "activeSession"
)

func (r *runReconciler) setUp(ctx context.Context) error {
	err := errors.Join(
		index(ctx, r.mgr.GetFieldIndexer(), activeRunsByHarness, func(run *v1.HarnessRun) []string {
			return onlyIf(runs.NeedsAgent(run), run.Spec.HarnessRef.Name)
		}),
		index(ctx, r.mgr.GetFieldIndexer(), activeRunsBySession, func(run *v1.HarnessRun) []string {
			return onlyIf(standsInLine(run), sharedSessionOf(run))
		}),
		r.mgr.Add(r.metrics),
	)
	if err != nil {
		return err
	}
	return ctrl.NewControllerManagedBy(r.mgr).For(&v1.HarnessRun{}).
		Watches(&v1.HarnessRun{}, handler.EnqueueRequestsFromMapFunc(r.nextInLine)).
		Watches(&v1.Harness{}, handler.EnqueueRequestsFromMapFunc(r.runsOfHarness)).
		Watches(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(r.runsOfCompanion)).
		Watches(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(r.runsOfCompanion)).
		WatchesRawSource(source.Channel(r.replied, handler.TypedEnqueueRequestsFromMapFunc(requestNamed))).
		Complete(r)
}

func (r *runReconciler) runsOfHarness(ctx context.Context, harness client.Object) []reconcile.Request {
	var list v1.HarnessRunList
	listReferring(ctx, r.client, &list, activeRunsByHarness, harness)
	return requestsFor(list.Items)
}

// runsOfCompanion returns the runs that a Harness's serving pod or its token concerns.
func (r *runReconciler) runsOfCompanion(ctx context.Context, object client.Object) []reconcile.Request {
	var harness v1.Harness
	harness.Namespace = object.GetNamespace()
	harness.Name = harnessOf(object).Name
	if object.GetName() != harness.ObjectName() {
		return nil
	}
	return r.runsOfHarness(ctx, &harness)
}

func standsInLine(run *v1.HarnessRun) bool {
	return run.Spec.Session != "" && !run.Status.Phase.Finished() && runs.NeedsAgent(run)
}

func sharedSessionOf(run *v1.HarnessRun) string {
	return run.Spec.HarnessRef.Name + "/" + run.Spec.Session
}

// firstOfSession returns the run that may use a run's shared session now, or nil. It must not be changed.
func (r *runReconciler) firstOfSession(ctx context.Context, run *v1.HarnessRun) (first *v1.HarnessRun, err error) {
	if run.Spec.Session == "" {
		return first, nil
	}
	var line v1.HarnessRunList
	ofSession := client.MatchingFields{activeRunsBySession: sharedSessionOf(run)}
	err = r.client.List(ctx, &line, client.InNamespace(run.Namespace), ofSession, client.UnsafeDisableDeepCopy)
	for i := range line.Items {
		if first == nil || runs.Compare(&line.Items[i], first) < 0 {
			first = &line.Items[i]
		}
	}
	return first, err
}

// nextInLine returns the run for which a change of another may have made way.
func (r *runReconciler) nextInLine(ctx context.Context, object client.Object) []reconcile.Request {
	run, _ := object.(*v1.HarnessRun)
	if !standsInLine(run) { // An update is mapped as it was before, too.
		return nil
	}
	first, _ := r.firstOfSession(ctx, run) // A cache fails only when it is stopping.
	if first == nil {
		return nil
	}
	return []reconcile.Request{{NamespacedName: client.ObjectKeyFromObject(first)}}
}
