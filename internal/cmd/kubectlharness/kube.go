package kubectlharness

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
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

func (a *app) kube() (*kube, error) {
	config, err := a.kubeFlags.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	config.QPS = -1 // No client-side rate limit.
	namespace, _, err := a.kubeFlags.ToRawKubeConfigLoader().Namespace()
	if err != nil {
		return nil, err
	}
	scheme := runtime.NewScheme()
	err = errors.Join(v1.AddToScheme(scheme), corev1.AddToScheme(scheme), authenticationv1.AddToScheme(scheme))
	if err != nil {
		return nil, err
	}
	objects, err := client.New(config, client.Options{Scheme: scheme})
	if err != nil {
		return nil, err
	}
	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &kube{Client: objects, core: core, config: config, namespace: namespace}, nil
}

// withMissingRight adds to the error of a forbidden request the right that it lacks. Any other error stays as it is.
func (k *kube) withMissingRight(err error, verb, resource string) error {
	if isForbidden(err) {
		return fmt.Errorf("you need the right to %s %s in namespace %q: %w", verb, resource, k.namespace, err)
	}
	return err
}

// isForbidden also reads the message, because the upgrade of a port-forward loses the error's type.
func isForbidden(err error) bool {
	return apierrors.IsForbidden(err) || err != nil && strings.Contains(err.Error(), "is forbidden")
}

func (k *kube) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: k.namespace, Name: name}
}

// get reads an object of one of the operator's kinds, and says what is missing if it cannot.
func (k *kube) get(ctx context.Context, kind, resource, name string, into client.Object) error {
	err := k.Get(ctx, k.key(name), into)
	switch {
	case meta.IsNoMatchError(err):
		return fmt.Errorf("the cluster has no kind %s; install or upgrade the operator and its CRDs", kind)
	case apierrors.IsNotFound(err):
		return fmt.Errorf("there is no %s %q in namespace %q", kind, name, k.namespace)
	}
	return k.withMissingRight(err, "get", resource)
}

func (k *kube) harness(ctx context.Context, name string) (*v1.Harness, error) {
	var h v1.Harness
	return &h, k.get(ctx, "Harness", "harnesses.oharness.dev", name, &h)
}

// completeFrom completes a verb's first argument with the names of a list's kind.
func (a *app) completeFrom(list client.ObjectList) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
		if k, err := a.kube(); err == nil && len(args) == 0 {
			names = k.names(cmd.Context(), list)
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

func (k *kube) names(ctx context.Context, list client.ObjectList) (names []string) {
	_ = k.List(ctx, list, client.InNamespace(k.namespace)) // Completion has no way to complain.
	items, _ := meta.ExtractList(list)
	for _, item := range items {
		if object, ok := item.(client.Object); ok {
			names = append(names, object.GetName())
		}
	}
	return names
}

// token reads the API token. While the operator has yet to make the Secret, the error is that of notServing.
func (k *kube) token(ctx context.Context, name string) (string, error) {
	h, err := k.harness(ctx, name)
	if err != nil {
		return "", err
	}
	var secret corev1.Secret
	err = k.Get(ctx, k.key(h.ObjectName()), &secret)
	if apierrors.IsNotFound(err) {
		return "", notServing(h)
	}
	token := strings.TrimSpace(string(secret.Data[v1.TokenKey]))
	return token, k.withMissingRight(err, "get", "secrets/"+h.ObjectName())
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
	available := meta.FindStatusCondition(h.Status.Conditions, v1.ConditionAvailable)
	if available == nil || available.Status == metav1.ConditionTrue || h.Status.ObservedGeneration != h.Generation {
		return fmt.Errorf("%s is %w yet", h.Name, errNotServing)
	}
	transitional := available.Reason == v1.ReasonStarting || available.Reason == v1.ReasonDraining ||
		h.Status.LatestRevision > 1
	if h.Spec.Suspend || !transitional && meta.IsStatusConditionTrue(h.Status.Conditions, v1.ConditionStalled) {
		return fmt.Errorf("%s is not serving: %s", h.Name, available.Message)
	}
	return fmt.Errorf("%s is %w: %s", h.Name, errNotServing, available.Message)
}
