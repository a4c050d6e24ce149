package controllers

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/problem"
	"github.com/oharness/oharness-operator/controllers/internal/revision"
	"github.com/oharness/oharness-operator/controllers/internal/status"
)

// The changes of a set's Harnesses are gathered, so that a thousand of them do not cost a thousand counts. A count
// reads them all, so a larger set waits longer, and counting takes the same share of the CPU at any size.
const (
	minRecountDelay        = time.Second
	recountDelayPerHarness = 2 * time.Millisecond
)

type setReconciler struct {
	client.Client
	references *referenceReader
}

func (r *setReconciler) setUp(mgr ctrl.Manager) error {
	type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]
	recount := func(ctx context.Context, q queue, objects ...client.Object) {
		for _, object := range objects {
			harness, _ := object.(*v1.Harness)
			for _, name := range setsOf(harness) {
				set := types.NamespacedName{Namespace: harness.Namespace, Name: name}
				q.AddAfter(reconcile.Request{NamespacedName: set}, r.recountDelay(ctx, set))
			}
		}
	}
	usingSecret := func(ctx context.Context, secret client.Object) []reconcile.Request {
		var sets v1.RuntimePluginSetList
		listReferring(ctx, r, &sets, setsBySecret, secret)
		return requestsFor(sets.Items)
	}
	return ctrl.NewControllerManagedBy(mgr).For(&v1.RuntimePluginSet{}).
		Watches(&v1.Harness{}, handler.Funcs{
			CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) { recount(ctx, q, e.Object) },
			UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) {
				recount(ctx, q, e.ObjectOld, e.ObjectNew)
			},
			DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { recount(ctx, q, e.Object) },
		}).
		WatchesRawSource(r.references.watch(kindSecret, usingSecret)).
		Complete(r)
}

func (r *setReconciler) recountDelay(ctx context.Context, name types.NamespacedName) time.Duration {
	var set v1.RuntimePluginSet
	_ = r.Get(ctx, name, &set, client.UnsafeDisableDeepCopy) // One that is missing has no Harnesses counted.
	return max(minRecountDelay, time.Duration(set.Status.Harnesses)*recountDelayPerHarness)
}

// Reconcile writes a set's status.
func (r *setReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	set, err := find[v1.RuntimePluginSet](ctx, r, request.NamespacedName)
	if set == nil {
		return ctrl.Result{}, err
	}
	found, err := r.resolve(ctx, set)
	if err != nil {
		return ctrl.Result{}, err
	}
	ready := metav1.Condition{
		Type: v1.ConditionReady, Status: metav1.ConditionTrue, Reason: v1.ReasonResolved,
		Message: "every config can be read",
	}
	if found != nil {
		ready.Status, ready.Reason, ready.Message = metav1.ConditionFalse, found.Reason, found.Message
	}
	conditions := []metav1.Condition{ready, status.Abnormal(v1.ConditionStalled, found, found != nil && found.Stalled)}
	next := v1.RuntimePluginSetStatus{
		ObservedGeneration: set.Generation,
		Conditions:         status.Stamp(conditions, set.Status.Conditions, set.Generation, time.Now()),
	}
	var users v1.HarnessList
	listReferring(ctx, r, &users, harnessesBySet, set)
	for i := range users.Items {
		next.Harnesses++
		if isReady(&users.Items[i]) {
			next.ReadyHarnesses++
		}
	}
	if equality.Semantic.DeepEqual(set.Status, next) {
		return ctrl.Result{}, nil
	}
	set.Status = next
	err = r.Status().Update(ctx, set)
	if apierrors.IsConflict(err) {
		return ctrl.Result{RequeueAfter: staleRetryDelay}, nil
	}
	return ctrl.Result{}, client.IgnoreNotFound(err)
}

func (r *setReconciler) resolve(ctx context.Context, set *v1.RuntimePluginSet) (first *problem.Problem, _ error) {
	for _, entry := range set.Spec.Plugins {
		if !revision.NeedsSecret(entry) {
			continue
		}
		secret, err := r.references.secret(ctx, set.Namespace, entry.ConfigSecretRef.Name)
		if err != nil {
			return nil, fmt.Errorf("read the Secret of plugin %q: %w", entry.ID, err)
		}
		_, _, found := revision.Config(entry, secret)
		first = cmp.Or(first, found)
	}
	return first, nil
}
