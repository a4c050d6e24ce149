package v1

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Storage describes the claim of a Harness, or of its sandbox.
type Storage struct {
	// size can grow if the storage class allows it, and cannot shrink. While the volume has yet to grow, size can be
	// lowered to anything above what the volume has. Without it, a new claim has 1Gi and an existing one stays
	// as it is.
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self > 0 : isQuantity(self) && quantity(self).isGreaterThan(quantity('0'))",message="must be a quantity above zero, such as 5Gi"
	// +optional
	Size *resource.Quantity `json:"size,omitempty"`
	// storageClassName is the class of a new claim. The default is the cluster's.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	StorageClassName *string `json:"storageClassName,omitempty"`
	// deletionPolicy says what becomes of the claim when the Harness is deleted. With "Retain", the default, it stays,
	// and serves a new Harness of the same name.
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
}

// DeletionPolicy says whether a claim outlives its Harness.
//
// +kubebuilder:validation:Enum=Retain;Delete
type DeletionPolicy string

// The deletion policies.
const (
	DeletionPolicyRetain DeletionPolicy = "Retain"
	DeletionPolicyDelete DeletionPolicy = "Delete"
)

// NetworkPolicy describes a Harness's NetworkPolicy. It opens the status port to all, and the API to the namespace
// and the operator.
type NetworkPolicy struct {
	// enabled set to false removes the policy. A sandbox keeps its own. The default is true.
	// +optional
	Enabled *bool `json:"enabled,omitempty"`
	// ingressFrom are peers that may reach the API, beside the pods of the namespace.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +optional
	IngressFrom []networkingv1.NetworkPolicyPeer `json:"ingressFrom,omitempty"`
	// egress, unless empty, is all that the agent may reach. Include DNS, the model's server and those of
	// sandbox.git. The sandbox is added by itself.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Egress []networkingv1.NetworkPolicyEgressRule `json:"egress,omitempty"`
}

// PodSettings adjusts a Harness's pods.
// +kubebuilder:validation:XValidation:rule="!has(self.serviceAccountAnnotations) || !has(self.serviceAccountName) || size(self.serviceAccountName) == 0",message="serviceAccountAnnotations are for the Harness's own ServiceAccount; annotate the one in serviceAccountName yourself"
type PodSettings struct {
	// labels are added to the pod. The operator's own cannot be set.
	// +kubebuilder:validation:MaxProperties=64
	// +kubebuilder:validation:XValidation:rule="self.all(k, !k.startsWith('oharness.dev/') && !(k in ['app.kubernetes.io/name', 'app.kubernetes.io/component', 'app.kubernetes.io/managed-by']))",message="labels under oharness.dev/, and app.kubernetes.io/name, component and managed-by, are the operator's"
	// +optional
	Labels map[string]string `json:"labels,omitempty"`
	// annotations are added to the pod. The operator's own cannot be set.
	// +kubebuilder:validation:MaxProperties=64
	// +kubebuilder:validation:XValidation:rule="self.all(k, !k.startsWith('oharness.dev/'))",message="annotations under oharness.dev/ are the operator's"
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
	// resources replace the default requests of 10m CPU and 64Mi memory and the default limit of 512Mi memory.
	// +optional
	Resources *corev1.ResourceRequirements `json:"resources,omitempty"`
	// env adds variables, such as HTTPS_PROXY. The values are literal and public: secrets belong in a plugin's Secret.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Env []EnvVar `json:"env,omitempty"`
	// nodeSelector is the pod's.
	// +optional
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`
	// tolerations are the pod's.
	// +listType=atomic
	// +optional
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
	// affinity is the pod's.
	// +optional
	Affinity *corev1.Affinity `json:"affinity,omitempty"`
	// priorityClassName is the pod's.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	PriorityClassName string `json:"priorityClassName,omitempty"`
	// runtimeClassName is the pod's, such as a sandboxed runtime.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	RuntimeClassName string `json:"runtimeClassName,omitempty"`
	// serviceAccountName replaces the Harness's own ServiceAccount. No token for the Kubernetes API is mounted either
	// way. Harnesses that share an account share its Cloud connections and memory.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	ServiceAccountName string `json:"serviceAccountName,omitempty"`
	// serviceAccountAnnotations are added to the Harness's own ServiceAccount, to give the agent's pod and the check a
	// cloud identity. A change replaces the pod. If the change is rejected, the earlier annotations come back.
	// +kubebuilder:validation:MaxProperties=64
	// +kubebuilder:validation:XValidation:rule="self.all(k, !k.startsWith('oharness.dev/'))",message="annotations under oharness.dev/ are the operator's"
	// +optional
	ServiceAccountAnnotations map[string]string `json:"serviceAccountAnnotations,omitempty"`
	// imagePullSecrets are the pod's.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	// +optional
	ImagePullSecrets []LocalReference `json:"imagePullSecrets,omitempty"`
	// securityContext is the pod's. What it leaves unset keeps its default: user, group and fsGroup 65532, not root,
	// the runtime's seccomp profile, and fsGroupChangePolicy OnRootMismatch.
	// +kubebuilder:validation:XValidation:rule="!(has(self.runAsUser) && self.runAsUser == 0) && !(has(self.runAsNonRoot) && !self.runAsNonRoot)",message="a harness does not run as root"
	// +optional
	SecurityContext *corev1.PodSecurityContext `json:"securityContext,omitempty"`
}

// EnvVar is an environment variable with a literal value.
type EnvVar struct {
	// name is the variable's. The operator's own cannot be set.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[A-Za-z_][A-Za-z0-9_]*$`
	// +kubebuilder:validation:XValidation:rule="!self.startsWith('OHARNESS_') && !(self in ['SSL_CERT_DIR', 'GOMEMLIMIT'])",message="OHARNESS_*, SSL_CERT_DIR and GOMEMLIMIT are the operator's; use spec.cloud, spec.caBundleRef and spec.pod.resources"
	// +required
	Name string `json:"name"`
	// value is taken as it is: $(NAME) is not expanded.
	// +kubebuilder:validation:MaxLength=32768
	// +optional
	Value string `json:"value,omitempty"`
}
