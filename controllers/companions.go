package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/problem"
	"github.com/oharness/oharness-operator/controllers/internal/workload"
)

// companion describes one of the objects that go with a pod.
type companion[P any] struct {
	shape func(P)
	// vital says that no pod starts without it.
	vital bool
	// retained says that it outlives the Harness.
	retained bool
	// refused is the reason when a change of it is refused, if there is a better one than ObjectRefused.
	refused string
}

// ensureCompanions creates or repairs each, whatever becomes of the others. Its only error is a stale read.
func (p *pass) ensureCompanions(ctx context.Context) error {
	// Once an agent has served, a fault of its Service or policy must not keep its pod from coming back.
	first := p.facts().Rollout.LastServed() == 0
	_, account := ensure(ctx, p, companion[*corev1.ServiceAccount]{shape: workload.ServiceAccount, vital: true})
	_, token := ensure(ctx, p, companion[*corev1.Secret]{shape: workload.Token, vital: true})
	_, service := ensure(ctx, p, companion[*corev1.Service]{shape: func(s *corev1.Service) { workload.Service(p.harness, s) }, vital: first})
	return errors.Join(account, token, service, p.ensurePolicy(ctx, first), p.ensureClaim(ctx))
}

func (p *pass) ensurePolicy(ctx context.Context, vital bool) error {
	if enabled := p.harness.Spec.NetworkPolicy.Enabled; enabled == nil || *enabled {
		shape := func(policy *networkingv1.NetworkPolicy) { workload.NetworkPolicy(p.harness, policy) }
		_, err := ensure(ctx, p, companion[*networkingv1.NetworkPolicy]{shape: shape, vital: vital})
		return err
	}
	policy, err := find[networkingv1.NetworkPolicy](ctx, p.client, p.named(p.harness.ObjectName()))
	if policy != nil && p.owns(policy) {
		err = p.delete(ctx, policy)
	}
	return failed[networkingv1.NetworkPolicy](ctx, p, "delete", err, false)
}

func (p *pass) ensureClaim(ctx context.Context) (err error) {
	if p.harness.Spec.Ephemeral {
		return nil
	}
	p.claim, err = ensure(ctx, p, companion[*corev1.PersistentVolumeClaim]{
		shape: func(claim *corev1.PersistentVolumeClaim) { p.obstruct(workload.Claim(p.harness, claim), false) },
		vital: true, retained: p.harness.Spec.Storage.DeletionPolicy != v1.DeletionPolicyDelete, refused: v1.ReasonStorageChangeRefused,
	})
	p.obstruct(workload.FailedResize(p.claim), false)
	if p.claim != nil && p.claim.DeletionTimestamp != nil {
		p.obstacle = nil // No change of its size or class matters any more.
		p.obstruct(problem.Stalling(v1.ReasonClaimDeleted, "claim %q is being deleted, and its data goes when the pod does; "+
			"copy what you need, then delete pod %q to start on an empty volume", p.claim.Name, p.harness.ObjectName()), true)
	}
	return err
}

// ensure returns nil for an object that could not be had. The reason is then the pass's obstacle, or a stale read.
func ensure[T any, P pointerTo[T]](ctx context.Context, p *pass, c companion[P]) (P, error) {
	name := p.named(p.harness.ObjectName())
	object, err := find[T, P](ctx, p.client, name)
	if object == nil && err == nil {
		object = new(T)
		object.SetNamespace(name.Namespace)
		object.SetName(name.Name)
		p.adopt(object, !c.retained)
		c.shape(object)
		if err = p.create(ctx, object); err == nil {
			return object, nil
		} else if found := refusal(err, v1.ReasonObjectRefused, object, "mend the Harness, or the policy or quota"); found != nil {
			p.obstruct(found, c.vital)
			return nil, nil
		} else if apierrors.IsAlreadyExists(err) { // The cache has only what carries our label.
			if object, err = find[T, P](ctx, p.live, name); object == nil && err == nil {
				err = errStale
			}
		}
	}
	if err != nil {
		return nil, failed[T](ctx, p, "create", err, c.vital)
	}
	if !p.owns(object) {
		p.obstruct(nameTaken(object), c.vital)
		return nil, nil
	}
	// These are two writes, so that a refused change of size cannot keep a claim from being retained.
	err = p.update(ctx, object, func() { p.adopt(object, !c.retained) })
	if err == nil {
		err = p.update(ctx, object, func() { c.shape(object) })
	}
	if found := refusal(err, cmp.Or(c.refused, v1.ReasonObjectRefused), object, "undo the change, or mend what refuses it"); found != nil {
		p.obstruct(found, false)
		return object, nil
	}
	return object, failed[T](ctx, p, "change", err, false)
}

// failed makes an obstacle of an error of the API server. Returned, its backoff would delay the rollout's timers.
func failed[T any](ctx context.Context, p *pass, verb string, err error, blocks bool) error {
	if err == nil || isStale(err) {
		return err
	}
	kind := reflect.TypeFor[T]().Name()
	log.FromContext(ctx).Error(err, "a write failed", "verb", verb, "kind", kind)
	p.obstruct(serverFailure(verb, fmt.Sprintf("%s %q", kind, p.harness.ObjectName())), blocks)
	return nil
}
