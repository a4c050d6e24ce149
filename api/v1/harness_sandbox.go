package v1

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
)

// Sandbox describes the pod in which an agent runs commands. It takes its node selector, tolerations, node affinity,
// priority class and pull secrets from spec.pod. A change of image, resources, env, runtimeClassName or securityContext
// replaces that pod, which ends its commands and keeps its files, and leaves the agent's pod running.
type Sandbox struct {
	// image has the programs that the agent may run, and a shell as "sh". Its entrypoint is not used.
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^\S+$`
	// +required
	Image string `json:"image"`
	// storage describes the claim that holds the sessions' directories. Its deletionPolicy also says what becomes of
	// the claim when the sandbox is removed from the Harness.
	// +optional
	Storage Storage `json:"storage,omitzero"`
	// egress is all that commands may reach. The default is nothing, not even DNS. The repositories in git need no
	// rule.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Egress []networkingv1.NetworkPolicyEgressRule `json:"egress,omitempty"`
	// git lists the repositories that commands reach through the harness, which adds the credential. A change is
	// checked first, and then replaces the agent's pod.
	// +listType=map
	// +listMapKey=url
	// +kubebuilder:validation:MaxItems=32
	// +optional
	Git []GitRepository `json:"git,omitempty"`
	// resources replace the default requests of 10m CPU and 64Mi memory and the default limit of 1Gi memory.
	// +optional
	Resources *corev1.ResourceRequirements `json:"resources,omitempty"`
	// env adds variables for every command. The values are literal, and the model can read them.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Env []SandboxEnvVar `json:"env,omitempty"`
	// runtimeClassName is the pod's, such as gVisor or Kata. The default is that of spec.pod.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	RuntimeClassName string `json:"runtimeClassName,omitempty"`
	// securityContext is the pod's. What it leaves unset keeps its default: user, group and fsGroup 65532, not root,
	// the runtime's seccomp profile, and fsGroupChangePolicy OnRootMismatch.
	// +kubebuilder:validation:XValidation:rule="!(has(self.runAsUser) && self.runAsUser == 0) && !(has(self.runAsNonRoot) && !self.runAsNonRoot)",message="a sandbox does not run as root"
	// +optional
	SecurityContext *corev1.PodSecurityContext `json:"securityContext,omitempty"`
}

// SandboxEnvVar is an environment variable of a sandbox.
type SandboxEnvVar struct {
	// name is the variable's.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[A-Za-z_][A-Za-z0-9_]*$`
	// +required
	Name string `json:"name"`
	// value is taken as it is: $(NAME) is not expanded.
	// +kubebuilder:validation:MaxLength=32768
	// +optional
	Value string `json:"value,omitempty"`
}

// GitRepository is a repository that a sandbox may use.
type GitRepository struct {
	// url is the repository's, such as "https://github.com/acme/shop.git". It has no user, password or query.
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:XValidation:rule="!self.contains('@')",message="must hold no credentials; put them into the Secret of secretRef"
	// +kubebuilder:validation:XValidation:rule="self.contains('@') || self.matches('^https?://([A-Za-z0-9.-]+|[[][0-9A-Fa-f:]+[]])(:[0-9]{1,5})?(/[A-Za-z0-9._~+-]+)+/?$') && !self.matches('/[.][.]?(/|$)')",message="must be the http or https URL of a repository, such as https://github.com/acme/shop.git"
	// +required
	URL string `json:"url"`
	// secretRef names a Secret with the keys "username" and "password", or "token". Only the agent's pod mounts it, and
	// a change of it needs no rollout. A public repository needs none.
	// +optional
	SecretRef *LocalReference `json:"secretRef,omitempty"`
	// push allows pushes, to every branch that the credential may write.
	// +optional
	Push bool `json:"push,omitempty"`
}

// ToolContainer is a sidecar of the harness in which the plugin mcp can start servers. It has none of the harness's
// files, and shares its network and ServiceAccount.
type ToolContainer struct {
	// name is what an entry of mcp gives as its "container". In the pod, the container is "tool-NAME".
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:Pattern=`^[a-z]([-a-z0-9]*[a-z0-9])?$`
	// +required
	Name string `json:"name"`
	// image has the servers' programs, such as "node:22" for npx. Its entrypoint is not used.
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^\S+$`
	// +required
	Image string `json:"image"`
	// resources replace the default requests of 10m CPU and 64Mi memory and the default limit of 512Mi memory.
	// +optional
	Resources *corev1.ResourceRequirements `json:"resources,omitempty"`
}

// Mount is a folder that the agent reads and cannot write. The agent sees a change of its files without a rollout.
//
// +kubebuilder:validation:XValidation:rule="has(self.configMap) != has(self.persistentVolumeClaim)",message="set either configMap or persistentVolumeClaim"
type Mount struct {
	// name makes the folder "mounts/NAME" to the plugin files.
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:Pattern=`^[a-z]([-a-z0-9]*[a-z0-9])?$`
	// +required
	Name string `json:"name"`
	// configMap has a file in each key.
	// +optional
	ConfigMap *ConfigMapMount `json:"configMap,omitempty"`
	// persistentVolumeClaim is an existing claim.
	// +optional
	PersistentVolumeClaim *ClaimReference `json:"persistentVolumeClaim,omitempty"`
}

// ConfigMapMount takes a mount's files from a ConfigMap.
type ConfigMapMount struct {
	LocalReference `json:",inline"`

	// items select keys and give them paths, such as "skills/triage/SKILL.md". Without items, every key is a file at
	// the top of the mount.
	// +listType=map
	// +listMapKey=path
	// +kubebuilder:validation:MaxItems=256
	// +optional
	Items []ProjectItem `json:"items,omitempty"`
}

// ClaimReference names a PersistentVolumeClaim as a pod's volume does.
type ClaimReference struct {
	// claimName is that of a claim in the Harness's namespace.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	// +required
	ClaimName string `json:"claimName"`
}

// SkillSource is a folder that holds skills, each in a folder of its own with a SKILL.md.
//
// +kubebuilder:validation:XValidation:rule="has(self.image) != has(self.mount)",message="set either image or mount"
// +kubebuilder:validation:XValidation:rule="!has(self.image) || has(self.path) && self.path.startsWith('/') && self.path != '/'",message="an image needs the absolute path of a folder, such as /skills"
// +kubebuilder:validation:XValidation:rule="!has(self.mount) || !has(self.path) || !self.path.startsWith('/')",message="a path in a mount is relative"
type SkillSource struct {
	// image has the folder, which is copied out when the pod starts. It needs no program of its own.
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^\S+$`
	// +optional
	Image string `json:"image,omitempty"`
	// mount is the name of the entry of spec.mounts that has the folder.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=40
	// +optional
	Mount string `json:"mount,omitempty"`
	// path is the folder's: absolute in an image, and relative in a mount, where the default is its top.
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:XValidation:rule="!self.matches('(^|/)[.][.](/|$)|[[:cntrl:]]')",message="must have no part that is '..', and no control character"
	// +optional
	Path string `json:"path,omitempty"`
}
