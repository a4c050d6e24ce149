package controllers

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/problem"
	"github.com/oharness/oharness-operator/controllers/internal/trigger"
	"github.com/oharness/oharness-operator/controllers/internal/webhook"
)

// createRetryDelay is how long a scheduled run that the API server did not take waits for the next try.
const createRetryDelay = 10 * time.Second

// triggerReconciler carries out schedules, deletes old runs and writes status. Deliveries are the hookReceiver's.
type triggerReconciler struct {
	*triggers
	receiverOff bool
}

// Reconcile observes a trigger, and carries out the plan that follows.
func (r *triggerReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	wake, err := r.reconcile(ctx, request.NamespacedName)
	switch {
	case isStale(err):
		return ctrl.Result{RequeueAfter: staleRetryDelay}, nil
	case err != nil || wake.IsZero():
		return ctrl.Result{}, err
	default:
		return ctrl.Result{RequeueAfter: max(time.Until(wake), time.Millisecond)}, nil
	}
}

func (r *triggerReconciler) reconcile(ctx context.Context, key types.NamespacedName) (wake time.Time, _ error) {
	facts, err := r.cachedFacts(ctx, key)
	if err != nil || facts.Trigger == nil {
		return time.Time{}, err
	}
	facts.Obstacle, err = r.webhookObstacle(ctx, facts.Trigger)
	if err != nil {
		return time.Time{}, err
	}
	plan := trigger.Next(facts)
	if plan.Create != nil { // The cache may not show the last run yet, or that the time has been dealt with.
		facts, err = r.liveFacts(ctx, facts.Trigger)
		if err != nil {
			return time.Time{}, err
		}
		plan = trigger.Next(facts)
	}
	if err := r.fire(ctx, facts.Trigger, plan); err != nil {
		facts.Obstacle = problem.Waiting(v1.ReasonRunNotCreated, "%.900v; the operator keeps trying", err)
		plan = trigger.Next(facts)
		plan.Wake = facts.Now.Add(createRetryDelay)
	}
	if err := r.writeStatus(ctx, facts.Trigger, plan.Status); err != nil {
		return time.Time{}, client.IgnoreNotFound(err)
	}
	for _, run := range plan.Delete {
		err := r.client.Delete(ctx, runNamed(run), client.Preconditions{UID: &run.UID})
		if client.IgnoreNotFound(err) != nil {
			return time.Time{}, fmt.Errorf("delete run %q: %w", run.Name, err)
		}
	}
	return plan.Wake, nil
}

func (r *triggerReconciler) webhookObstacle(
	ctx context.Context,
	t *v1.HarnessTrigger,
) (found *problem.Problem, _ error) {
	hook := t.Spec.Webhook
	if hook == nil {
		return found, nil
	}
	if _, invalid := webhook.Compile(hook); invalid != nil {
		return invalid, nil
	}
	if r.receiverOff {
		const message = "the operator takes no deliveries; start it with --hooks-listen"
		return problem.Stalling(v1.ReasonReceiverOff, message), nil
	}
	secret, err := r.references.secret(ctx, t.Namespace, hook.SecretRef.Name)
	if err != nil {
		return nil, fmt.Errorf("read the webhook's Secret: %w", err)
	}
	_, found = webhook.Key(hook, secret)
	return found, nil
}

// fire cancels the runs that the plan replaces, and creates its run.
func (r *triggerReconciler) fire(ctx context.Context, t *v1.HarnessTrigger, plan trigger.Plan) error {
	for _, run := range plan.Cancel {
		cancel := fmt.Appendf(nil, `{"metadata": {"uid": %q}, "spec": {"cancel": true}}`, run.UID)
		err := r.client.Patch(ctx, runNamed(run), client.RawPatch(types.MergePatchType, cancel))
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("cancel run %q: %w", run.Name, err)
		}
		r.events.Eventf(t, run, corev1.EventTypeNormal, "RunReplaced", "Cancel", "cancelled run %s", run.Name)
	}
	if plan.Create == nil {
		return nil
	}
	err := r.createRun(ctx, t, plan.Create)
	if err == nil {
		r.metrics.schedules.WithLabelValues("created").Inc()
	}
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

func (r *triggerReconciler) writeStatus(ctx context.Context, t *v1.HarnessTrigger, next v1.HarnessTriggerStatus) error {
	before := t.Status
	if equality.Semantic.DeepEqual(before, next) {
		return nil
	}
	t.Status = next
	if err := r.client.Status().Update(ctx, t); err != nil {
		return err
	}
	if !before.LastMissedTime.Equal(next.LastMissedTime) {
		r.metrics.schedules.WithLabelValues("missed").Inc()
		r.events.Eventf(t, nil, corev1.EventTypeWarning, "ScheduleMissed", "Schedule",
			"%s gets no run: its startingDeadline has passed", next.LastMissedTime.UTC().Format(time.RFC3339))
	}
	old := meta.FindStatusCondition(before.Conditions, v1.ConditionReady)
	ready := meta.FindStatusCondition(next.Conditions, v1.ConditionReady)
	if old == nil || old.Reason != ready.Reason {
		kind := corev1.EventTypeWarning
		if meta.IsStatusConditionTrue(next.Conditions, v1.ConditionReady) || ready.Reason == v1.ReasonSuspended {
			kind = corev1.EventTypeNormal
		}
		r.events.Eventf(t, nil, kind, ready.Reason, "Reconcile", "%.900s", ready.Message)
	}
	return nil
}

// runNamed returns an object for a write to fill, since the runs of a plan may be the cache's own.
func runNamed(run *v1.HarnessRun) *v1.HarnessRun {
	named := &v1.HarnessRun{}
	named.Namespace, named.Name = run.Namespace, run.Name
	return named
}
