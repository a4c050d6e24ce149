package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/problem"
	"github.com/oharness/oharness-operator/controllers/internal/revision"
	"github.com/oharness/oharness-operator/controllers/internal/workload"
)

// companion describes one of the objects that go with a pod.
type companion[P any] struct {
	shape func(P)
	// required says that no pod starts without it.
	required bool
	// retained says that it outlives the Harness.
	retained bool
	// refusalReason is the reason when a change of it is refused, if there is a better one than ObjectRefused.
	refusalReason string
}

// ensureCompanions creates or repairs each, whatever becomes of the others. Its only error is a stale read.
func (rec *reconciliation) ensureCompanions(ctx context.Context) error {
	// Once an agent has served, a fault of its Service or policy must not keep its pod from coming back.
	neverServed := rec.facts().Rollout.LastServed() == 0
	accountErr := rec.ensureAccount(ctx)
	_, tokenErr := ensure(ctx, rec, companion[*corev1.Secret]{shape: workload.Token, required: true})
	hasTools := len(rec.harness.Spec.ToolContainers) > 0 ||
		slices.ContainsFunc(rec.revisions, func(rev *revision.Stored) bool { return len(rev.ToolContainers) > 0 })
	shapeService := func(service *corev1.Service) { workload.Service(rec.harness, hasTools, service) }
	_, serviceErr := ensure(ctx, rec, companion[*corev1.Service]{shape: shapeService, required: neverServed})
	policyErr := rec.ensurePolicy(ctx, neverServed)
	claimErr := rec.ensureClaim(ctx, "storage", rec.harness.Spec.Storage)
	return errors.Join(accountErr, tokenErr, serviceErr, policyErr, claimErr)
}

func (rec *reconciliation) ensurePolicy(ctx context.Context, required bool) error {
	if enabled := rec.harness.Spec.NetworkPolicy.Enabled; enabled == nil || *enabled {
		shape := func(policy *networkingv1.NetworkPolicy) {
			workload.NetworkPolicy(rec.harness, rec.podNamespace, policy)
		}
		_, err := ensure(ctx, rec, companion[*networkingv1.NetworkPolicy]{shape: shape, required: required})
		return err
	}
	policy, err := find[networkingv1.NetworkPolicy](ctx, rec.client, rec.keyOf(rec.companionName))
	if policy != nil && rec.owns(policy) {
		err = rec.delete(ctx, policy)
	}
	return tolerateServerError[networkingv1.NetworkPolicy](ctx, rec, "delete", err, false)
}

func (rec *reconciliation) ensureClaim(ctx context.Context, field string, storage v1.Storage) (err error) {
	if rec.harness.Spec.Ephemeral {
		return nil
	}
	shape := func(claim *corev1.PersistentVolumeClaim) {
		rec.recordObstacle(workload.Claim(field, storage, claim), false)
	}
	rec.claim, err = ensure(ctx, rec, companion[*corev1.PersistentVolumeClaim]{
		shape:         shape,
		required:      true,
		retained:      storage.DeletionPolicy != v1.DeletionPolicyDelete,
		refusalReason: v1.ReasonStorageChangeRefused,
	})
	rec.recordObstacle(workload.FailedResize(field, rec.claim), false)
	if rec.claim != nil && rec.claim.DeletionTimestamp != nil {
		rec.obstacle = nil // No change of its size or class matters any more.
		const format = "claim %q is being deleted, and its data goes when the pod does; " +
			"copy what you need, then delete pod %q to start on an empty volume"
		deleted := problem.Stalling(v1.ReasonClaimDeleted, format, rec.claim.Name, rec.companionName)
		rec.recordObstacle(deleted, true)
	}
	return err
}

// ensure returns nil for an object that could not be had. The reason is then the obstacle, or a stale read.
func ensure[T any, P pointerTo[T]](ctx context.Context, rec *reconciliation, c companion[P]) (P, error) {
	name := rec.keyOf(rec.companionName)
	object, err := find[T, P](ctx, rec.client, name)
	if object == nil && err == nil {
		object = new(T)
		object.SetNamespace(name.Namespace)
		object.SetName(name.Name)
		rec.adopt(object, !c.retained)
		c.shape(object)
		err = rec.create(ctx, object)
		if err == nil {
			return object, nil
		}
		found := refusal(err, v1.ReasonObjectRefused, object, "mend the Harness, or the policy or quota")
		if found != nil {
			rec.recordObstacle(found, c.required)
			return nil, nil
		}
		if apierrors.IsAlreadyExists(err) { // The cache has only what carries our label.
			object, err = find[T, P](ctx, rec.live, name)
			if object == nil && err == nil {
				err = errStale
			}
		}
	}
	if err != nil {
		return nil, tolerateServerError[T](ctx, rec, "create", err, c.required)
	}
	if !rec.owns(object) {
		rec.recordObstacle(nameTaken(object), c.required)
		return nil, nil
	}
	// These are two writes, so that a refused change of size cannot keep a claim from being retained.
	err = rec.update(ctx, object, func() { rec.adopt(object, !c.retained) })
	if err == nil {
		err = rec.update(ctx, object, func() { c.shape(object) })
	}
	reason := cmp.Or(c.refusalReason, v1.ReasonObjectRefused)
	if found := refusal(err, reason, object, "undo the change, or mend what refuses it"); found != nil {
		rec.recordObstacle(found, false)
		return object, nil
	}
	return object, tolerateServerError[T](ctx, rec, "change", err, false)
}

// tolerateServerError records an error of the API server as an obstacle, and returns only a stale read. If Reconcile
// returned the error, its backoff would delay the rollout's timers.
func tolerateServerError[T any](ctx context.Context, rec *reconciliation, verb string, err error, blocks bool) error {
	if err == nil || isStale(err) {
		return err
	}
	kind := reflect.TypeFor[T]().Name()
	log.FromContext(ctx).Error(err, "a write failed", "verb", verb, "kind", kind)
	rec.recordObstacle(serverFailure(verb, fmt.Sprintf("%s %q", kind, rec.companionName)), blocks)
	return nil
}
