package workload

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

const (
	componentLabel   = "app.kubernetes.io/component"
	componentHarness = "harness"
	componentCheck   = "check"

	portAPI    = "api"
	portStatus = "status"
)

// Labels returns those of every object of a Harness.
func Labels(harness *v1.Harness) map[string]string {
	return map[string]string{
		v1.HarnessLabel: harness.Name, "app.kubernetes.io/name": "oharness",
		"app.kubernetes.io/managed-by": "oharness-operator",
	}
}

// PodLabels returns those of its pod, or of its check pod.
func PodLabels(harness *v1.Harness, check bool) map[string]string {
	labels := Labels(harness)
	labels[componentLabel] = componentHarness
	if check {
		labels[componentLabel] = componentCheck
	}
	return labels
}

// Endpoint returns the address of the session API.
func Endpoint(harness *v1.Harness) string {
	return fmt.Sprintf("http://%s.%s.svc:%d", harness.ObjectName(), harness.Namespace, v1.APIPort)
}

// The functions below set what the operator owns of a new or existing object, and leave the rest as it is. They spell
// out what the API server would default, so that an object which is right comes out unchanged.

// ServiceAccount shapes the pod's identity.
func ServiceAccount(account *corev1.ServiceAccount) {
	account.AutomountServiceAccountToken = new(false)
}

// accountKeysAnnotation lists the annotations that the operator has put on a ServiceAccount.
const accountKeysAnnotation = "oharness.dev/managed-annotations"

// AnnotateAccount replaces the annotations that it has set before by the wanted ones, and keeps those of others.
func AnnotateAccount(account *corev1.ServiceAccount, wanted map[string]string) {
	for key := range strings.SplitSeq(account.Annotations[accountKeysAnnotation], ",") {
		delete(account.Annotations, key)
	}
	delete(account.Annotations, accountKeysAnnotation)
	if len(wanted) == 0 {
		return
	}
	keys := slices.Sorted(maps.Keys(wanted))
	metav1.SetMetaDataAnnotation(&account.ObjectMeta, accountKeysAnnotation, strings.Join(keys, ","))
	maps.Copy(account.Annotations, wanted)
}

// Token shapes the API token's Secret. A token that somebody has put there stays.
func Token(secret *corev1.Secret) {
	if strings.TrimSpace(string(secret.Data[v1.TokenKey])) != "" {
		return
	}
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	secret.Data[v1.TokenKey] = []byte(rand.Text())
}

// Service shapes the Service. With tool containers it does not ask whether the pod is ready, since Kubernetes says no
// while any of them is down. There is no other pod that could answer.
func Service(harness *v1.Harness, toolContainers bool, service *corev1.Service) {
	service.Spec.Type = corev1.ServiceTypeClusterIP
	service.Spec.ExternalIPs = nil
	service.Spec.PublishNotReadyAddresses = toolContainers
	service.Spec.Selector = agentSelector(harness)
	service.Spec.Ports = []corev1.ServicePort{servicePort(portAPI, v1.APIPort), servicePort(portStatus, v1.StatusPort)}
}

func agentSelector(harness *v1.Harness) map[string]string {
	return map[string]string{v1.HarnessLabel: harness.Name, componentLabel: componentHarness}
}

func servicePort(name string, number int32) corev1.ServicePort {
	return corev1.ServicePort{
		Name: name, Protocol: corev1.ProtocolTCP, Port: number, TargetPort: intstr.FromInt32(number),
	}
}

// NetworkPolicy shapes the policy, which also covers the check pod. An operator outside the cluster has no namespace.
func NetworkPolicy(harness *v1.Harness, operatorNamespace string, policy *networkingv1.NetworkPolicy) {
	wanted := harness.Spec.NetworkPolicy.DeepCopy()
	sameNamespace := networkingv1.NetworkPolicyPeer{PodSelector: &metav1.LabelSelector{}}
	if harness.Spec.Sandbox != nil {
		sameNamespace.PodSelector = notSandbox(harness)
		if len(wanted.Egress) > 0 {
			wanted.Egress = append(wanted.Egress, egressToSandbox(harness))
		}
	}
	clients := append([]networkingv1.NetworkPolicyPeer{sameNamespace}, wanted.IngressFrom...)
	if operatorNamespace != "" {
		clients = append(clients, networkingv1.NetworkPolicyPeer{
			NamespaceSelector: metav1.SetAsLabelSelector(labels.Set{corev1.LabelMetadataName: operatorNamespace}),
			PodSelector:       metav1.SetAsLabelSelector(labels.Set{"app.kubernetes.io/name": "oharness-operator"}),
		})
	}
	policy.Spec = networkingv1.NetworkPolicySpec{
		PodSelector: metav1.LabelSelector{MatchLabels: map[string]string{v1.HarnessLabel: harness.Name}},
		PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress},
		Ingress: []networkingv1.NetworkPolicyIngressRule{
			{Ports: policyPort(v1.StatusPort)},
			{Ports: policyPort(v1.APIPort), From: clients},
		},
		Egress: withProtocols(wanted.Egress),
	}
	if len(wanted.Egress) > 0 {
		policy.Spec.PolicyTypes = append(policy.Spec.PolicyTypes, networkingv1.PolicyTypeEgress)
	}
}

func policyPort(number int32) []networkingv1.NetworkPolicyPort {
	return []networkingv1.NetworkPolicyPort{{Protocol: new(corev1.ProtocolTCP), Port: new(intstr.FromInt32(number))}}
}

// withProtocols changes the rules that it is given.
func withProtocols(rules []networkingv1.NetworkPolicyEgressRule) []networkingv1.NetworkPolicyEgressRule {
	for _, rule := range rules {
		for i := range rule.Ports {
			rule.Ports[i].Protocol = cmp.Or(rule.Ports[i].Protocol, new(corev1.ProtocolTCP))
		}
	}
	return rules
}
