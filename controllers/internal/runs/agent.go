package runs

import (
	"fmt"
	"net"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/workload"
)

// Cause is a reason with its message. The zero value is none.
type Cause struct{ Reason, Message string }

func causef(reason, format string, args ...any) Cause {
	return Cause{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Endpoint is where an agent answers. The zero value is nowhere.
type Endpoint struct{ Address, Token string }

// Agent is what the cluster says of a run's Harness.
type Agent struct {
	// Endpoint is also set while a pod drains, since turns end there too.
	Endpoint Endpoint
	// Obstacle says why it is given no new turn.
	Obstacle Cause
}

// AgentOf describes the Harness of that name. Each of the objects is nil if it does not exist.
func AgentOf(name string, harness *v1.Harness, pod *corev1.Pod, token *corev1.Secret) Agent {
	if harness == nil || harness.DeletionTimestamp != nil {
		return Agent{Obstacle: causef(v1.ReasonHarnessNotFound, "there is no Harness %q in this namespace", name)}
	}
	agent := Agent{Endpoint: endpointOf(harness, pod, token)}
	switch {
	case harness.Spec.Suspend:
		agent.Obstacle = causef(v1.ReasonHarnessSuspended, "Harness %q is suspended", name)
	case !agent.hasEndpoint() || !serves(pod):
		const format = "the pod of Harness %[1]q is starting, restarting or broken. See: kubectl harness status %[1]s"
		agent.Obstacle = causef(v1.ReasonHarnessNotReady, format, name)
	}
	return agent
}

// endpointOf gives the token to no pod but the Harness's own, and to no address that a pod has given up.
func endpointOf(harness *v1.Harness, pod *corev1.Pod, token *corev1.Secret) Endpoint {
	if pod == nil || token == nil || !metav1.IsControlledBy(pod, harness) || !metav1.IsControlledBy(token, harness) {
		return Endpoint{}
	}
	if pod.Status.Phase != corev1.PodRunning || pod.Status.PodIP == "" {
		return Endpoint{}
	}
	return Endpoint{
		Address: net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(v1.APIPort)),
		Token:   strings.TrimSpace(string(token.Data[v1.TokenKey])),
	}
}

func serves(pod *corev1.Pod) bool { return workload.IsReady(pod) && pod.DeletionTimestamp == nil }

func (a Agent) hasEndpoint() bool { return a.Endpoint != Endpoint{} }

// isAway reports whether no pod answers, and none is on its way.
func (a Agent) isAway() bool {
	return !a.hasEndpoint() && a.Obstacle.Reason != v1.ReasonHarnessNotReady
}
