package controllers

import (
	"context"

	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/workload"
)

func (r *harnessReconciler) setUp(mgr ctrl.Manager) error {
	using := func(index string) handler.MapFunc {
		return func(ctx context.Context, used client.Object) []reconcile.Request {
			var list v1.HarnessList
			listReferring(ctx, r.client, &list, index, used)
			return requestsFor(list.Items)
		}
	}
	usingSecret := func(ctx context.Context, secret client.Object) (requests []reconcile.Request) {
		requests = append(using(harnessesBySecret)(ctx, secret), r.mountingKeys(ctx, secret)...)
		var sets v1.RuntimePluginSetList
		listReferring(ctx, r.client, &sets, setsBySecret, secret)
		for i := range sets.Items {
			requests = append(requests, using(harnessesBySet)(ctx, &sets.Items[i])...)
		}
		return requests
	}
	byLabel := func(ctx context.Context, object client.Object) []reconcile.Request {
		return requestNamed(ctx, harnessOf(object))
	}
	specChanged := builder.WithPredicates(predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		before, after := e.ObjectOld, e.ObjectNew
		return before.GetGeneration() != after.GetGeneration() || before.GetUID() != after.GetUID()
	}})
	b := ctrl.NewControllerManagedBy(mgr).For(&v1.Harness{}).
		Watches(&v1.RuntimePluginSet{}, handler.EnqueueRequestsFromMapFunc(using(harnessesBySet)), specChanged).
		WatchesRawSource(r.references.watch(kindSecret, usingSecret)).
		WatchesRawSource(r.references.watch(kindConfigMap, using(harnessesByConfigMap))).
		WatchesRawSource(source.Channel(r.reported, handler.TypedEnqueueRequestsFromMapFunc(requestNamed)))
	// By label and not by owner: a retained claim has none, and a restored object has a stale one.
	for _, kind := range ownedKinds() {
		b = b.Watches(kind, handler.EnqueueRequestsFromMapFunc(byLabel))
	}
	return b.Complete(r)
}

func harnessOf(object client.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: workload.HarnessName(object)}
}
