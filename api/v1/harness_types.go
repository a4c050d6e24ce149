package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Harness is one AI agent: one pod, one volume and one identity.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=ohar
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Plugins",type=string,JSONPath=`.status.pluginSummary`
// +kubebuilder:printcolumn:name="Model",type=string,JSONPath=`.spec.model`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Revision",type=integer,JSONPath=`.status.revision`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z]([-a-z0-9]{0,46}[a-z0-9])?$')",message="the name must have at most 48 characters from a-z, 0-9 and '-', and start with a letter"
// +kubebuilder:validation:XValidation:rule="!has(self.spec.mounts) || self.spec.mounts.all(m, !has(m.persistentVolumeClaim) || !m.persistentVolumeClaim.claimName.matches('-(harness|sandbox)$') || m.persistentVolumeClaim.claimName.substring(0, m.persistentVolumeClaim.claimName.size() - 8) != self.metadata.name)",message="a mount cannot name the claim of the Harness or of its sandbox"
type Harness struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// spec describes the agent.
	// +required
	Spec HarnessSpec `json:"spec"`
	// status says what serves, and what the running process says of each plugin.
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status HarnessStatus `json:"status,omitzero"`
}

// HarnessSpec describes an agent. A change of anything but storage, suspend, networkPolicy and sandbox is checked
// first, and then replaces the pod.
//
// +kubebuilder:validation:XValidation:rule="(has(self.ephemeral) && self.ephemeral) == (has(oldSelf.ephemeral) && oldSelf.ephemeral)",message="ephemeral cannot be changed; create another Harness"
// +kubebuilder:validation:XValidation:rule="!(has(self.ephemeral) && self.ephemeral && has(self.storage))",message="an ephemeral Harness has no storage"
// +kubebuilder:validation:XValidation:rule="!(has(self.ephemeral) && self.ephemeral && has(self.sandbox) && has(self.sandbox.storage))",message="the sandbox of an ephemeral Harness has no storage"
// +kubebuilder:validation:XValidation:rule="!has(self.skills) || self.skills.all(s, !has(s.mount) || has(self.mounts) && self.mounts.exists(m, m.name == s.mount))",message="the mount of a skill must be in spec.mounts"
type HarnessSpec struct {
	// model is "provider/model", such as "openai/gpt-5", split at the first slash. A plugin must supply the provider.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^[a-z0-9._-]{1,63}/\S+$`
	// +required
	Model string `json:"model"`
	// fallbackModels are tried in order when a session's model is down, overloaded, rate limited or out of quota, but
	// never when it refuses the content. Each is "provider/model", and a plugin must supply its provider.
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:MaxLength=256
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9._-]{1,63}/\S+$`
	// +listType=set
	// +optional
	FallbackModels []string `json:"fallbackModels,omitempty"`
	// description says what the agent is for, to clients of other protocols and to agents that delegate to it. The
	// agent card shows it to anyone who can reach the agent.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Description string `json:"description,omitempty"`
	// instructions open the system prompt.
	// +kubebuilder:validation:MaxLength=131072
	// +optional
	Instructions string `json:"instructions,omitempty"`
	// pluginSetRefs name RuntimePluginSets, whose plugins are joined in this order. An id in two sets is an error.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=8
	// +optional
	PluginSetRefs []LocalReference `json:"pluginSetRefs,omitempty"`
	// permissions configure the gate that every tool call passes.
	// +optional
	Permissions Permissions `json:"permissions,omitzero"`
	// access lets a team share the agent, each caller with sessions of their own. Without it, whoever has the API token
	// is everybody.
	// +optional
	Access *Access `json:"access,omitempty"`
	// audit set to false turns off audit events and the permission trail in sessions. The default is true.
	// +optional
	Audit *bool `json:"audit,omitempty"`
	// cloud connects the agent to a gateway, with the pod's own identity as its login.
	// +optional
	Cloud *Cloud `json:"cloud,omitempty"`
	// limits bound one turn, its subagents included, and how long approvals and idle sessions are kept.
	// +optional
	Limits Limits `json:"limits,omitzero"`
	// budgets cap what all turns together take in a day, a week or a month. A spent budget refuses model calls until
	// its period ends. An ephemeral Harness counts from zero in each new pod.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=8
	// +optional
	Budgets []Budget `json:"budgets,omitempty"`
	// project mounts files that may add instructions (AGENTS.md), skills, bundles, and deny or ask rules. It can never
	// add or configure a plugin.
	// +optional
	Project *Project `json:"project,omitempty"`
	// sandbox gives the agent a shell, in a second pod that holds none of its secrets. Adding or removing it replaces
	// the agent's pod.
	// +optional
	Sandbox *Sandbox `json:"sandbox,omitempty"`
	// toolContainers run MCP servers from any image, beside the harness.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=8
	// +optional
	ToolContainers []ToolContainer `json:"toolContainers,omitempty"`
	// mounts are folders that the agent reads.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:XValidation:rule="self.all(a, !has(a.persistentVolumeClaim) || self.exists_one(b, has(b.persistentVolumeClaim) && b.persistentVolumeClaim.claimName == a.persistentVolumeClaim.claimName))",message="a claim can be mounted only once"
	// +optional
	Mounts []Mount `json:"mounts,omitempty"`
	// skills are folders of skills, from images and mounts.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	// +optional
	Skills []SkillSource `json:"skills,omitempty"`
	// ephemeral keeps sessions only as long as the pod: there is no volume claim, and connector-cloud is off unless a
	// set lists it. It cannot be changed.
	// +optional
	Ephemeral bool `json:"ephemeral,omitempty"`
	// storage describes the claim that holds sessions, memory and files.
	// +optional
	Storage Storage `json:"storage,omitzero"`
	// suspend drains and removes the pod, and keeps everything else. Durable turns go on when it is unset.
	// +optional
	Suspend bool `json:"suspend,omitempty"`
	// drainTimeout is how long a pod that is stopped may go on working. A durable turn finishes its current step, and
	// the next pod takes it from there. Any other turn, and each turn of an ephemeral Harness, must end in this time.
	// The default is 2m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$`
	// +kubebuilder:validation:XValidation:rule="duration(self) <= duration('1h')",message="must be at most 1h"
	// +optional
	DrainTimeout *metav1.Duration `json:"drainTimeout,omitempty"`
	// image runs the harness. The default is the operator's --harness-image, which it then follows.
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^\S*$`
	// +optional
	Image string `json:"image,omitempty"`
	// caBundleRef names a ConfigMap with PEM certificates that the agent trusts beside the public ones.
	// +optional
	CABundleRef *CABundleReference `json:"caBundleRef,omitempty"`
	// networkPolicy says who may reach the agent, and what it may reach.
	// +optional
	NetworkPolicy NetworkPolicy `json:"networkPolicy,omitzero"`
	// pod adjusts the agent's pod, and the pod that checks a change.
	// +optional
	Pod PodSettings `json:"pod,omitzero"`
}

// Permissions configures the gate. Deny beats ask, and ask beats allow, in every mode.
type Permissions struct {
	// mode decides a call that no rule matches. "default" allows read-only and session-local tools and asks about the
	// rest. "auto" allows all. "plan" refuses all but read-only and session-local tools, whatever allow says.
	// +kubebuilder:validation:Enum=default;auto;plan
	// +optional
	Mode string `json:"mode,omitempty"`
	// allow lists calls that run without a question. A rule is "tool" or "tool(glob)", where "*" matches any
	// characters.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +optional
	Allow []PermissionRule `json:"allow,omitempty"`
	// ask lists calls that a person must approve.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +optional
	Ask []PermissionRule `json:"ask,omitempty"`
	// deny lists calls that never run.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +optional
	Deny []PermissionRule `json:"deny,omitempty"`
}

// PermissionRule is "tool" or "tool(glob)". The glob is matched against a subject that the tool derives from its input.
//
// +kubebuilder:validation:MaxLength=1024
// +kubebuilder:validation:Pattern=`^[A-Za-z0-9_*-]{1,64}(\(.+\))?$`
type PermissionRule string

// Cloud names a gateway.
type Cloud struct {
	// siteURL is the gateway's address. The pod gets a ServiceAccount token whose audience is this URL's origin.
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^https?://([A-Za-z0-9.-]+|\[[0-9A-Fa-f:]+\])(:[0-9]{1,5})?(/[A-Za-z0-9._~/-]*)?$`
	// +required
	SiteURL string `json:"siteURL"`
}

// Limits bounds turns and sessions.
type Limits struct {
	// maxSteps is the number of model calls. The default is 50.
	// +kubebuilder:validation:Minimum=1
	// +optional
	MaxSteps int32 `json:"maxSteps,omitempty"`
	// maxTokensPerTurn is the sum of input and output tokens over those calls. The default is 500000.
	// +kubebuilder:validation:Minimum=1
	// +optional
	MaxTokensPerTurn int64 `json:"maxTokensPerTurn,omitempty"`
	// turnTimeout is how long a turn may take. For a durable turn, the time in the queue, between two pods and waiting
	// for an approval does not count. The default is 30m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$`
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="must be above zero"
	// +optional
	TurnTimeout *metav1.Duration `json:"turnTimeout,omitempty"`
	// approvalTimeout is how long a durable turn waits for an approval, which then counts as denied. The default is
	// 24h.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$`
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="must be above zero"
	// +optional
	ApprovalTimeout *metav1.Duration `json:"approvalTimeout,omitempty"`
	// sessionTTL is how long a session may be idle before it is deleted, such as "720h" for 30 days. One with a queued
	// or waiting turn is not idle. By default, sessions are kept.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$`
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="must be above zero"
	// +optional
	SessionTTL *metav1.Duration `json:"sessionTTL,omitempty"`
}

// Project takes a project's files from a ConfigMap.
type Project struct {
	// configMapRef names the ConfigMap.
	// +required
	ConfigMapRef LocalReference `json:"configMapRef"`
	// items select keys and give them paths. Without items, every key is a file at the top of the project.
	// +listType=map
	// +listMapKey=path
	// +kubebuilder:validation:MaxItems=256
	// +optional
	Items []ProjectItem `json:"items,omitempty"`
}

// ProjectItem is one file of a project.
type ProjectItem struct {
	// key is a key of the ConfigMap.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[-._a-zA-Z0-9]+$`
	// +required
	Key string `json:"key"`
	// path is where the file goes, such as ".oharness/skills/triage/SKILL.md".
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:XValidation:rule="!self.matches('(^|/)([.]?(/|$)|[.][.])')",message="must be a relative path with no empty part, and none that is '.' or starts with '..'"
	// +required
	Path string `json:"path"`
}

// CABundleReference names certificates in a ConfigMap.
type CABundleReference struct {
	LocalReference `json:",inline"`

	// key holds the certificates. The default is "ca.crt".
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[-._a-zA-Z0-9]+$`
	// +optional
	Key string `json:"key,omitempty"`
}

// HarnessList is a list of Harnesses.
//
// +kubebuilder:object:root=true
type HarnessList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []Harness `json:"items"`
}
