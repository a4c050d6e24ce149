package kubectlharness

import (
	"context"
	"errors"
	"fmt"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

// kube is the cluster and namespace that the flags select.
type kube struct {
	client.Client
	core      corev1client.CoreV1Interface
	config    *rest.Config
	namespace string
}

func (a *app) kube() (_ *kube, err error) {
	k := &kube{}
	if k.config, err = a.kubeFlags.ToRESTConfig(); err != nil {
		return nil, err
	}
	if k.namespace, _, err = a.kubeFlags.ToRawKubeConfigLoader().Namespace(); err != nil {
		return nil, err
	}
	k.config.QPS = -1
	scheme := runtime.NewScheme()
	if err := errors.Join(v1.AddToScheme(scheme), corev1.AddToScheme(scheme), authenticationv1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	if k.Client, err = client.New(k.config, client.Options{Scheme: scheme}); err == nil {
		k.core, err = corev1client.NewForConfig(k.config)
	}
	return k, err
}

// needs names the right that a refused request lacks.
func (k *kube) needs(err error, verb, resource string) error {
	if apierrors.IsForbidden(err) || err != nil && strings.Contains(err.Error(), "is forbidden") { // An upgrade loses the error's type.
		return fmt.Errorf("you need the right to %s %s in namespace %q: %w", verb, resource, k.namespace, err)
	}
	return err
}

func (k *kube) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: k.namespace, Name: name}
}

func (k *kube) harness(ctx context.Context, name string) (*v1.Harness, error) {
	var h v1.Harness
	err := k.Get(ctx, k.key(name), &h)
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("there is no Harness %q in namespace %q", name, k.namespace)
	}
	return &h, k.needs(err, "get", "harnesses.oharness.dev")
}

func (k *kube) harnessNames(ctx context.Context) (names []string) {
	var list v1.HarnessList
	_ = k.List(ctx, &list, client.InNamespace(k.namespace)) // Completion has no way to complain.
	for _, h := range list.Items {
		names = append(names, h.Name)
	}
	return names
}

// token waits, as for a pod, when the operator has yet to make the Secret.
func (k *kube) token(ctx context.Context, name string) (string, error) {
	h, err := k.harness(ctx, name)
	if err != nil {
		return "", err
	}
	var secret corev1.Secret
	if err = k.Get(ctx, k.key(h.ObjectName()), &secret); apierrors.IsNotFound(err) {
		return "", notServing(h)
	}
	return strings.TrimSpace(string(secret.Data[v1.TokenKey])), k.needs(err, "get", "secrets/"+h.ObjectName())
}

// user returns the name for the audit trail, if the cluster tells it.
func (k *kube) user(ctx context.Context) string {
	var review authenticationv1.SelfSubjectReview
	_ = k.Create(ctx, &review)
	return fmt.Sprintf("%.100s", review.Status.UserInfo.Username)
}

// errNotServing means that nothing was sent, and that waiting may help.
var errNotServing = errors.New("not serving")

// notServing says why, and whether it is worth waiting.
func notServing(h *v1.Harness) error {
	why := meta.FindStatusCondition(h.Status.Conditions, v1.ConditionAvailable)
	if why == nil || why.Status == metav1.ConditionTrue || h.Status.ObservedGeneration != h.Generation {
		return fmt.Errorf("%s is %w yet", h.Name, errNotServing)
	}
	passing := why.Reason == v1.ReasonStarting || why.Reason == v1.ReasonDraining || h.Status.LatestRevision > 1
	if h.Spec.Suspend || !passing && meta.IsStatusConditionTrue(h.Status.Conditions, v1.ConditionStalled) {
		return fmt.Errorf("%s is not serving: %s", h.Name, why.Message)
	}
	return fmt.Errorf("%s is %w: %s", h.Name, errNotServing, why.Message)
}
