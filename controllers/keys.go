package controllers

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/oharness/oharness-operator/controllers/internal/status"
	"github.com/oharness/oharness-operator/controllers/internal/workload"
)

// keysVersionAnnotation on a pod is the resourceVersion of the keys Secret that it mounts, or empty if that is missing.
const keysVersionAnnotation = "oharness.dev/keysVersion"

// refreshKeys has the kubelet bring a change of the named keys into the pod now. The kubelet refreshes a pod's volumes
// when the pod changes, and else only every 60 to 90 seconds. The Secret is the one that the pod mounts, which is not
// the spec's while a change of keysSecretRef is held.
func (rec *reconciliation) refreshKeys(ctx context.Context) error {
	if rec.pod == nil {
		return nil
	}
	name := workload.KeysSecretOf(rec.pod)
	if name == "" || !rec.facts().Rollout.Pod.Serves() {
		return nil
	}
	secret, err := rec.references.secret(ctx, rec.key.Namespace, name)
	if err != nil {
		return fmt.Errorf("read the keys Secret: %w", err)
	}
	rec.keys = status.Keys{Secret: name, Missing: secret == nil}
	var version string
	if secret != nil {
		version = secret.ResourceVersion
	}
	return rec.touchPod(ctx, keysVersionAnnotation, version)
}

// touchPod annotates the pod, which has the kubelet refresh its volumes. Its only error is a stale read.
func (rec *reconciliation) touchPod(ctx context.Context, annotation, value string) error {
	err := rec.update(ctx, rec.pod, func() { metav1.SetMetaDataAnnotation(&rec.pod.ObjectMeta, annotation, value) })
	if err != nil && !isStale(err) { // It is no obstacle, since the kubelet gets there by itself.
		log.FromContext(ctx).Error(err, "annotate the pod, so that it sees a changed Secret sooner")
		return nil
	}
	return err
}

// mountingKeys returns the Harnesses whose pods have a Secret as their named keys.
func (r *harnessReconciler) mountingKeys(ctx context.Context, secret client.Object) (requests []reconcile.Request) {
	var pods corev1.PodList
	listReferring(ctx, r.client, &pods, podsByKeysSecret, secret)
	for i := range pods.Items {
		requests = append(requests, reconcile.Request{NamespacedName: harnessOf(&pods.Items[i])})
	}
	return requests
}
