package kubectlharness

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

const (
	logLines     = 10
	logLineWidth = 400
	maxLogBytes  = 256 << 10
)

// showProblem prints a condition's message, and the complaints in the log that the status gives for it.
func (a *app) showProblem(ctx context.Context, k *kube, h *v1.Harness, title string, condition *metav1.Condition) {
	a.print("\n%s: %s\n", title, condition.Message)
	for _, log := range h.Status.Logs {
		switch {
		case log.Condition != condition.Type:
		case log.PodName != "":
			a.showPodLog(ctx, k, log.PodName)
		case log.SecretName != "":
			a.showKeptLog(ctx, k, log.SecretName)
		}
	}
}

func (a *app) showPodLog(ctx context.Context, k *kube, pod string) {
	options := &corev1.PodLogOptions{Container: v1.ContainerName, LimitBytes: new(int64(maxLogBytes))}
	log, err := k.core.Pods(k.namespace).GetLogs(pod, options).DoRaw(ctx)
	if err != nil {
		a.print("\nThe log cannot be read: %v\n", k.withMissingRight(err, "get", "pods/log"))
		return
	}
	a.showComplaints(pod, log)
}

func (a *app) showKeptLog(ctx context.Context, k *kube, name string) {
	var secret corev1.Secret
	if err := k.Get(ctx, k.key(name), &secret); err != nil {
		a.print("\nThe log cannot be read: %v\n", k.withMissingRight(err, "get", "secrets/"+name))
		return
	}
	a.showComplaints("the failed pod", secret.Data[v1.LogKey])
	a.print("\nFor all that was kept: kubectl get secret %s -n %s -o jsonpath={.data.%s} | base64 -d | cat -v\n",
		name, k.namespace, v1.LogKey)
}

func (a *app) showComplaints(source string, log []byte) {
	lines := slices.Collect(strings.Lines(string(log)))
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, `"level":"INFO"`) })
	if len(lines) == 0 {
		a.print("\nThe log of %s has no complaint.\n", source)
		return
	}
	a.print("\nFrom the log of %s:\n", source)
	for _, line := range lines[:min(len(lines), logLines)] { // What went wrong at the start comes first.
		a.print("  %s\n", abbreviate(line, logLineWidth))
	}
}
