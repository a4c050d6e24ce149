package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// HarnessStatus is what the operator has found. It never holds a config value, or text that a plugin wrote.
type HarnessStatus struct {
	// observedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// conditions are Ready, Available, Reconciling, Stalled, Degraded, SandboxReady if there is a sandbox,
	// ModelReady while a pod reports on its model, and plugin.oharness.dev/ID for each plugin.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// revision is the number of the revision that serves.
	// +optional
	Revision int64 `json:"revision,omitempty"`
	// wantedRevision is the number of the revision that the spec, its sets and their Secrets give. It is absent while
	// they give none.
	// +optional
	WantedRevision int64 `json:"wantedRevision,omitempty"`
	// latestRevision is the highest number so far. No number is used twice.
	// +optional
	LatestRevision int64 `json:"latestRevision,omitempty"`
	// endpoint is the address of the session API within the cluster.
	// +optional
	Endpoint string `json:"endpoint,omitempty"`
	// pluginSummary is "active/enabled", counted from plugins.
	// +optional
	PluginSummary string `json:"pluginSummary,omitempty"`
	// plugins is what the serving process says of each plugin or, with none serving, what the failed one said.
	// +listType=map
	// +listMapKey=id
	// +optional
	Plugins []PluginStatus `json:"plugins,omitempty"`
	// warnings are the faults in spite of which the process serves, the gravest first, and at most 32.
	// +listType=atomic
	// +optional
	Warnings []Warning `json:"warnings,omitempty"`
	// logs says where to find the log that the message of Ready or of Degraded points to.
	// +listType=map
	// +listMapKey=condition
	// +optional
	Logs []LogReference `json:"logs,omitempty"`
}

// LogReference locates the log that explains a condition. It names either a pod or a Secret.
type LogReference struct {
	// condition is the type of the condition: "Ready" or "Degraded".
	// +required
	Condition string `json:"condition"`
	// podName is the pod whose container "harness" has the log.
	// +optional
	PodName string `json:"podName,omitempty"`
	// secretName is the Secret whose key "log" has the end of the log of a pod that was rolled back.
	// +optional
	SecretName string `json:"secretName,omitempty"`
}

// Warning is a fault in spite of which a Harness serves.
type Warning struct {
	// reason is the kind of fault, such as "StorageLow".
	// +required
	Reason string `json:"reason"`
	// message says what is wrong and what to do about it.
	// +required
	Message string `json:"message"`
}

// PluginStatus is the state of one plugin.
type PluginStatus struct {
	// id is the plugin's.
	// +required
	ID string `json:"id"`
	// version is the plugin's own.
	// +optional
	Version string `json:"version,omitempty"`
	// required says that the harness does not serve without the plugin.
	// +optional
	Required bool `json:"required"`
	// state is "active", "disabled", "failed" or "stopped".
	// +required
	State string `json:"state"`
	// phase is where the plugin failed: "resolve", "config", "setup", "start", "run" or "dispose".
	// +optional
	Phase string `json:"phase,omitempty"`
	// reason is why it failed, as in its condition.
	// +optional
	Reason string `json:"reason,omitempty"`
}
