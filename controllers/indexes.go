package controllers

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/revision"
	"github.com/oharness/oharness-operator/controllers/internal/rollout"
	"github.com/oharness/oharness-operator/controllers/internal/workload"
)

// Indexes of the cache, so that an event costs what it concerns and not what the namespace holds.
const (
	harnessesBySet       = "set"
	harnessesByConfigMap = "configMap"
	harnessesBySecret    = "secret"
	podsByKeysSecret     = "keysSecret"
	setsBySecret         = "secret"
	revisionsByHarness   = "harness"
	revisionsAdmitted    = "admitted"
)

func addIndexes(ctx context.Context, indexer client.FieldIndexer) error {
	return errors.Join(
		index(ctx, indexer, harnessesBySet, setsOf),
		index(ctx, indexer, harnessesByConfigMap, configMapsOf),
		index(ctx, indexer, harnessesBySecret, func(harness *v1.Harness) []string {
			return append(accessSecretsOf(harness), gitSecretsOf(harness)...)
		}),
		index(ctx, indexer, podsByKeysSecret, func(pod *corev1.Pod) []string {
			name := workload.KeysSecretOf(pod)
			return onlyIf(name != "", name)
		}),
		index(ctx, indexer, setsBySecret, secretsOf),
		index(ctx, indexer, revisionsByHarness, func(s *corev1.Secret) []string {
			return onlyIf(s.Type == revision.SecretType, s.Labels[v1.HarnessLabel])
		}),
		index(ctx, indexer, revisionsAdmitted, func(s *corev1.Secret) []string {
			return onlyIf(s.Type == revision.SecretType && rollout.MarksIn(s.Annotations).Admitted, "true")
		}),
	)
}

func index[T any, P pointerTo[T]](
	ctx context.Context, indexer client.FieldIndexer, name string, values func(P) []string,
) error {
	return indexer.IndexField(ctx, P(new(T)), name, func(object client.Object) []string {
		typed, _ := object.(P)
		return values(typed)
	})
}

func onlyIf(applies bool, value string) []string {
	if applies {
		return []string{value}
	}
	return nil
}

func setsOf(harness *v1.Harness) (names []string) {
	for _, ref := range harness.Spec.PluginSetRefs {
		names = append(names, ref.Name)
	}
	return names
}

func configMapsOf(harness *v1.Harness) (names []string) {
	if project := harness.Spec.Project; project != nil {
		names = append(names, project.ConfigMapRef.Name)
	}
	if bundle := harness.Spec.CABundleRef; bundle != nil {
		names = append(names, bundle.Name)
	}
	for _, mount := range harness.Spec.Mounts {
		if mount.ConfigMap != nil {
			names = append(names, mount.ConfigMap.Name)
		}
	}
	return names
}

func accessSecretsOf(harness *v1.Harness) (names []string) {
	access := harness.Spec.Access
	if access == nil {
		return nil
	}
	if access.KeysSecretRef != nil {
		names = append(names, access.KeysSecretRef.Name)
	}
	if access.OIDC != nil && access.OIDC.ClientSecretRef != nil {
		names = append(names, access.OIDC.ClientSecretRef.Name)
	}
	return names
}

func secretsOf(set *v1.RuntimePluginSet) (names []string) {
	for _, entry := range set.Spec.Plugins {
		if revision.NeedsSecret(entry) {
			names = append(names, entry.ConfigSecretRef.Name)
		}
	}
	return names
}

// listReferring lists the objects that refer to another by an index. They are the cache's own, and must not be changed.
func listReferring(ctx context.Context, c client.Reader, list client.ObjectList, index string, to client.Object) {
	referring := client.MatchingFields{index: to.GetName()}
	err := c.List(ctx, list, client.InNamespace(to.GetNamespace()), referring, client.UnsafeDisableDeepCopy)
	if err != nil && ctx.Err() == nil { // A cache fails only when it is stopping.
		log.FromContext(ctx).Error(err, "list by index", "index", index)
	}
}

func requestsFor[T any, P pointerTo[T]](items []T) []reconcile.Request {
	requests := make([]reconcile.Request, len(items))
	for i := range items {
		requests[i].NamespacedName = client.ObjectKeyFromObject(P(&items[i]))
	}
	return requests
}

func requestNamed(_ context.Context, name types.NamespacedName) []reconcile.Request {
	return []reconcile.Request{{NamespacedName: name}}
}
