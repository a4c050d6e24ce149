package workload

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"path"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/revision"
)

const (
	// SandboxHashAnnotation on a sandbox's pod tells what it was made from, whatever a webhook has made of it since.
	SandboxHashAnnotation = "oharness.dev/sandboxHash"

	// sandboxSuffix follows the Harness's name in the label of the sandbox's pod. Policies add up, so no policy that
	// selects the agent by that label may select its sandbox. No Harness has a dot in its name.
	sandboxSuffix    = ".sandbox"
	componentSandbox = "sandbox"
	sandboxDir       = "/var/lib/sandbox"
	portCommands     = "commands"
)

// HarnessName returns the name of the Harness that an object's label assigns it to.
func HarnessName(object metav1.Object) string {
	return strings.TrimSuffix(object.GetLabels()[v1.HarnessLabel], sandboxSuffix)
}

// SandboxPodLabels returns those of the sandbox's pod. Its other objects have [Labels].
func SandboxPodLabels(harness *v1.Harness) map[string]string {
	labels := Labels(harness)
	labels[v1.HarnessLabel] += sandboxSuffix
	labels[componentLabel] = componentSandbox
	return labels
}

// sandboxInputs is all that a sandbox's pod depends on, beside names. Its hash is taken and not the pod's, so that a
// new operator replaces no sandbox by itself.
type sandboxInputs struct {
	Sandbox      v1.Sandbox     `json:"sandbox"`
	HarnessImage string         `json:"harnessImage"`
	Pod          v1.PodSettings `json:"pod"`
}

func sandboxInputsOf(spec *v1.Sandbox, harnessImage string, agent *v1.PodSettings) sandboxInputs {
	in := sandboxInputs{
		HarnessImage: harnessImage,
		Sandbox:      v1.Sandbox{Image: spec.Image, Resources: spec.Resources, Env: spec.Env},
		// Labels, annotations, variables and the ServiceAccount stay behind, since each may confer an identity.
		Pod: v1.PodSettings{
			NodeSelector: agent.NodeSelector, Tolerations: agent.Tolerations,
			PriorityClassName: agent.PriorityClassName, ImagePullSecrets: agent.ImagePullSecrets,
			RuntimeClassName: cmp.Or(spec.RuntimeClassName, agent.RuntimeClassName),
			SecurityContext:  spec.SecurityContext,
		},
	}
	if agent.Affinity != nil && agent.Affinity.NodeAffinity != nil {
		in.Pod.Affinity = &corev1.Affinity{NodeAffinity: agent.Affinity.NodeAffinity}
	}
	return in
}

func (in sandboxInputs) hash() string {
	data, _ := json.Marshal(in) // It has nothing that fails to encode.
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

// SandboxPod returns the pod of the Harness's sandbox. It runs the program of harnessImage, and is placed like the
// agent's pod with those settings.
func SandboxPod(harness *v1.Harness, harnessImage string, agent *v1.PodSettings) *corev1.Pod {
	in := sandboxInputsOf(harness.Spec.Sandbox.DeepCopy(), harnessImage, agent.DeepCopy())
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Namespace: harness.Namespace, Name: harness.SandboxName(), Labels: SandboxPodLabels(harness),
		Annotations: map[string]string{
			SandboxHashAnnotation: in.hash(), safeToEvictAnnotation: "true",
			defaultContainerAnnotation: v1.SandboxContainerName,
			// A mesh's proxy would bring an identity, and could not reach its control plane.
			"sidecar.istio.io/inject": "false", "linkerd.io/inject": "disabled",
		},
	}}
	pod.Spec = podSpec(&in.Pod, harness.SandboxName())
	pod.Spec.TerminationGracePeriodSeconds = new(int64(5))
	c := sandboxContainer(in.Sandbox)
	pod.Spec.Containers = []corev1.Container{c}
	addProgram(pod, harnessImage, c.Resources)
	mount(pod, "data", sandboxDir, dataVolume(harness.SandboxName(), harness.Spec.Ephemeral))
	mount(pod, "tmp", "/tmp", corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})
	mount(pod, "token", revision.SandboxTokenDir, secretFiles(harness.SandboxName(), nil))
	return pod
}

func sandboxContainer(spec v1.Sandbox) corev1.Container {
	resources := defaultResources()
	resources.Limits[corev1.ResourceMemory] = resource.MustParse("1Gi")
	c := guest(v1.SandboxContainerName, spec.Image, *cmp.Or(spec.Resources, resources), "sandbox",
		"--listen=:"+strconv.Itoa(v1.SandboxPort), "--dir="+sandboxDir,
		"--token-file="+path.Join(revision.SandboxTokenDir, v1.TokenKey),
		"--termination-log="+corev1.TerminationMessagePathDefault)
	c.Ports = []corev1.ContainerPort{{Name: portCommands, ContainerPort: v1.SandboxPort}}
	for _, variable := range spec.Env {
		c.Env = append(c.Env, corev1.EnvVar{Name: variable.Name, Value: literal(variable.Value)})
	}
	probe := corev1.ProbeHandler{
		HTTPGet: &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromInt32(v1.SandboxPort)},
	}
	// Both are patient, since a build may take all of the container's CPU.
	c.ReadinessProbe = &corev1.Probe{ProbeHandler: probe, PeriodSeconds: 2, TimeoutSeconds: 5, FailureThreshold: 5}
	c.LivenessProbe = &corev1.Probe{
		ProbeHandler: probe, InitialDelaySeconds: 10, PeriodSeconds: 20, TimeoutSeconds: 10, FailureThreshold: 6,
	}
	return c
}

func sandboxSelector(harness *v1.Harness) map[string]string {
	return map[string]string{v1.HarnessLabel: harness.Name + sandboxSuffix}
}

// SandboxService shapes the sandbox's Service. A sandbox that is too busy for its probe stays in it, so that its
// command can be cancelled.
func SandboxService(harness *v1.Harness, service *corev1.Service) {
	service.Spec.Type = corev1.ServiceTypeClusterIP
	service.Spec.ExternalIPs = nil
	service.Spec.PublishNotReadyAddresses = true
	service.Spec.Selector = sandboxSelector(harness)
	service.Spec.Ports = []corev1.ServicePort{servicePort(portCommands, v1.SandboxPort)}
}

// SandboxPolicy shapes the sandbox's NetworkPolicy: its agent comes in, and nothing goes out but what the spec lists.
func SandboxPolicy(harness *v1.Harness, policy *networkingv1.NetworkPolicy) {
	agent := networkingv1.NetworkPolicyPeer{PodSelector: &metav1.LabelSelector{MatchLabels: agentSelector(harness)}}
	policy.Spec = networkingv1.NetworkPolicySpec{
		PodSelector: metav1.LabelSelector{MatchLabels: sandboxSelector(harness)},
		PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress},
		Ingress: []networkingv1.NetworkPolicyIngressRule{
			{Ports: policyPort(v1.SandboxPort), From: []networkingv1.NetworkPolicyPeer{agent}},
		},
		Egress: withProtocols(harness.Spec.Sandbox.DeepCopy().Egress),
	}
}

// notSandbox selects every pod but the Harness's sandbox.
func notSandbox(harness *v1.Harness) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: v1.HarnessLabel, Operator: metav1.LabelSelectorOpNotIn, Values: []string{harness.Name + sandboxSuffix}},
	}}
}

func egressToSandbox(harness *v1.Harness) networkingv1.NetworkPolicyEgressRule {
	sandbox := networkingv1.NetworkPolicyPeer{PodSelector: &metav1.LabelSelector{MatchLabels: sandboxSelector(harness)}}
	return networkingv1.NetworkPolicyEgressRule{
		Ports: policyPort(v1.SandboxPort), To: []networkingv1.NetworkPolicyPeer{sandbox},
	}
}
