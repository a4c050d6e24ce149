package controllers

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/event"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/courier"
	"github.com/oharness/oharness-operator/controllers/internal/runs"
)

// +kubebuilder:rbac:groups=oharness.dev,resources=harnessruns,verbs=get;list;watch;patch;delete
// +kubebuilder:rbac:groups=oharness.dev,resources=harnessruns/status,verbs=update;patch

type runReconciler struct {
	mgr     ctrl.Manager
	client  client.Client
	courier *courier.Courier
	replied chan event.TypedGenericEvent[types.NamespacedName]
	events  events.EventRecorder
	metrics *runMetrics
	writes  ownWrites
}

func newRunReconciler(mgr ctrl.Manager, options Options) *runReconciler {
	r := &runReconciler{
		mgr: mgr, client: mgr.GetClient(), replied: make(chan event.TypedGenericEvent[types.NamespacedName]),
		events: mgr.GetEventRecorder(operatorName), metrics: newRunMetrics(mgr.GetClient()),
	}
	r.courier = courier.New(options.DialPod, func(ctx context.Context, run types.NamespacedName) {
		select {
		case r.replied <- event.TypedGenericEvent[types.NamespacedName]{Object: run}:
		case <-ctx.Done():
		}
	})
	return r
}

func (r *runReconciler) close() { r.courier.Close() }

// Reconcile takes one step of a run. The event of a write, or the agent's reply, brings the next.
func (r *runReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	if r.writes.awaitingCache(ctx, r.client, request.NamespacedName) {
		return ctrl.Result{RequeueAfter: staleRetryDelay}, nil
	}
	r.writes.forget(request.NamespacedName)
	run, err := find[v1.HarnessRun](ctx, r.client, request.NamespacedName)
	if err != nil {
		return ctrl.Result{}, err
	}
	if run == nil || !runs.NeedsAgent(run) {
		r.courier.Forget(request.NamespacedName)
	}
	if run == nil {
		return ctrl.Result{}, nil
	}
	facts, err := r.observe(ctx, run)
	if err != nil {
		return ctrl.Result{}, err
	}
	step := runs.Next(facts)
	err = client.IgnoreNotFound(r.perform(ctx, facts, step))
	switch {
	case isStale(err):
		return ctrl.Result{RequeueAfter: staleRetryDelay}, nil
	case err != nil:
		return ctrl.Result{}, fmt.Errorf("take the step %s: %w", step.Action, err)
	case step.Until.IsZero():
		return ctrl.Result{}, nil
	default:
		return ctrl.Result{RequeueAfter: max(time.Until(step.Until), time.Millisecond)}, nil
	}
}

func (r *runReconciler) observe(ctx context.Context, run *v1.HarnessRun) (f runs.Facts, err error) {
	f = runs.Facts{Run: run, Now: time.Now()}
	if !runs.NeedsAgent(run) {
		return f, nil
	}
	f.Agent, err = r.agentOf(ctx, run)
	if err != nil {
		return f, fmt.Errorf("read the Harness: %w", err)
	}
	f.Heard = r.courier.Heard(run, f.Agent)
	first, err := r.firstOfSession(ctx, run)
	if err != nil {
		return f, fmt.Errorf("read the runs of the session: %w", err)
	}
	f.Behind = first != nil && first.UID != run.UID
	return f, nil
}

func (r *runReconciler) agentOf(ctx context.Context, run *v1.HarnessRun) (runs.Agent, error) {
	name := types.NamespacedName{Namespace: run.Namespace, Name: run.Spec.HarnessRef.Name}
	harness, err := find[v1.Harness](ctx, r.client, name)
	if harness == nil {
		return runs.AgentOf(name.Name, nil, nil, nil), err
	}
	name.Name = harness.ObjectName()
	pod, podErr := find[corev1.Pod](ctx, r.client, name)
	token, tokenErr := find[corev1.Secret](ctx, r.client, name)
	return runs.AgentOf(harness.Name, harness, pod, token), errors.Join(podErr, tokenErr)
}

func (r *runReconciler) perform(ctx context.Context, f runs.Facts, step runs.Step) error {
	run := f.Run
	switch step.Action {
	case runs.Ask:
		r.courier.Ask(ctx, run, step.Request, f.Heard)
	case runs.Mark:
		if err := r.patch(ctx, run, func() { runs.SetMark(run, f.Heard.SessionCreated) }); err != nil {
			return err
		}
		r.courier.Marked(run)
	case runs.WriteStatus:
		return r.writeStatus(ctx, run, step.Status)
	case runs.Acknowledge:
		patch := patchFrom(run)
		run.Status.ObservedGeneration = run.Generation
		return r.recordWrite(run, false, r.client.Status().Patch(ctx, run, patch))
	case runs.Release:
		return r.release(ctx, run)
	case runs.Abandon:
		return r.abandon(ctx, run, f.Agent)
	case runs.Delete:
		return r.recordWrite(run, true, r.client.Delete(ctx, run, client.Preconditions{UID: &run.UID}))
	}
	return nil
}

// patchFrom holds what is changed of a run from now on, and applies only if nobody else has changed it.
func patchFrom(run *v1.HarnessRun) client.Patch {
	return client.MergeFromWithOptions(run.DeepCopy(), client.MergeFromWithOptimisticLock{})
}

func (r *runReconciler) patch(ctx context.Context, run *v1.HarnessRun, change func()) error {
	patch := patchFrom(run)
	change()
	isGone := run.DeletionTimestamp != nil && len(run.Finalizers) == 0
	return r.recordWrite(run, isGone, r.client.Patch(ctx, run, patch))
}

func (r *runReconciler) recordWrite(run *v1.HarnessRun, deleted bool, err error) error {
	if err == nil {
		r.writes.record(client.ObjectKeyFromObject(run), run, deleted)
	}
	return err
}

func (r *runReconciler) release(ctx context.Context, run *v1.HarnessRun) error {
	return r.patch(ctx, run, func() { controllerutil.RemoveFinalizer(run, runs.Finalizer) })
}

func (r *runReconciler) abandon(ctx context.Context, run *v1.HarnessRun, agent runs.Agent) error {
	if err := r.release(ctx, run); err != nil || agent.Obstacle.Reason == v1.ReasonHarnessNotFound {
		return err
	}
	const format = "the agent could not be reached. Turn %s of session %s is cancelled when it can, " +
		"unless the operator restarts first"
	r.event(run, corev1.EventTypeWarning, v1.ReasonTurnNotCancelled, fmt.Sprintf(format, run.UID, runs.SessionID(run)))
	stripTexts(run)
	r.courier.CancelLater(ctx, run, func(ctx context.Context) runs.Agent {
		agent, _ := r.agentOf(ctx, run) // A cache fails only when it is stopping.
		return agent
	})
	return nil
}

// writeStatus is no patch, since that would drop each null of the output. The cache has an unfinished run whole.
func (r *runReconciler) writeStatus(ctx context.Context, run *v1.HarnessRun, status v1.HarnessRunStatus) error {
	run.Status = status
	if err := r.recordWrite(run, false, r.client.Status().Update(ctx, run)); err != nil {
		return err
	}
	switch {
	case run.Status.Phase == v1.RunFailed:
		r.event(run, corev1.EventTypeWarning, run.Status.Reason, run.Status.Message)
	case run.Status.Reason == v1.ReasonAnswerNeeded:
		r.event(run, corev1.EventTypeNormal, run.Status.Reason, run.Status.Message)
	}
	if run.Status.Phase.Finished() {
		r.metrics.countFinished(run)
	}
	return nil
}

func (r *runReconciler) event(run *v1.HarnessRun, kind, reason, message string) {
	r.events.Eventf(run, nil, kind, reason, "Reconcile", "%s", message)
}
