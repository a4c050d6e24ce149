package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// RuntimePluginSet is a list of plugins that Harnesses in its namespace can share. Their config comes from Secrets.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=rps
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Harnesses",type=integer,JSONPath=`.status.harnesses`
// +kubebuilder:printcolumn:name="Ready Harnesses",type=integer,JSONPath=`.status.readyHarnesses`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type RuntimePluginSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// spec lists the plugins.
	// +required
	Spec RuntimePluginSetSpec `json:"spec"`
	// status says whether the Secrets resolve, and who uses the set.
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status RuntimePluginSetStatus `json:"status,omitzero"`
}

// RuntimePluginSetSpec lists plugins.
type RuntimePluginSetSpec struct {
	// plugins are set up in this order, after the default plugins that no set lists.
	// +listType=map
	// +listMapKey=id
	// +kubebuilder:validation:MaxItems=32
	// +optional
	Plugins []RuntimePlugin `json:"plugins,omitempty"`
}

// RuntimePlugin selects and configures one plugin.
type RuntimePlugin struct {
	// id names a plugin that is compiled into the Harness's image, such as "model-openai", or the plugin of module.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([a-z0-9._-]*[a-z0-9])?$`
	// +required
	ID string `json:"id"`
	// module is the absolute path of an executable in the Harness's image that is the plugin. Nothing is downloaded.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:Pattern=`^/.+$`
	// +optional
	Module string `json:"module,omitempty"`
	// enabled set to false skips the plugin, also a default one. Its Secret is then never read. The default is true.
	// +optional
	Enabled *bool `json:"enabled,omitempty"`
	// required set to false lets a Harness serve, Degraded, although this plugin failed. The default is true.
	// +optional
	Required *bool `json:"required,omitempty"`
	// configSecretRef names the Secret with the plugin's config. A change of that config rolls the Harnesses that use
	// it.
	// +optional
	ConfigSecretRef *ConfigSecretReference `json:"configSecretRef,omitempty"`
}

// ConfigSecretReference names the config of a plugin.
type ConfigSecretReference struct {
	LocalReference `json:",inline"`

	// key holds the config as a JSON or YAML document. Without it, a key called config.json, config.yaml or config.yml
	// is that document. With none of those, each key is a string field, less its trailing line break.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[-._a-zA-Z0-9]+$`
	// +optional
	Key string `json:"key,omitempty"`
}

// LocalReference names an object in the same namespace.
type LocalReference struct {
	// name is that of an object in the same namespace.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	// +required
	Name string `json:"name"`
}

// RuntimePluginSetStatus is what the operator has found.
type RuntimePluginSetStatus struct {
	// observedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// conditions has Ready, which is true when the config of every enabled plugin can be read, and Stalled. Whether a
	// plugin accepts its config shows on each Harness.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// harnesses is how many Harnesses use the set.
	// +optional
	Harnesses int32 `json:"harnesses"`
	// readyHarnesses is how many of them are Ready.
	// +optional
	ReadyHarnesses int32 `json:"readyHarnesses"`
}

// RuntimePluginSetList is a list of RuntimePluginSets.
//
// +kubebuilder:object:root=true
type RuntimePluginSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []RuntimePluginSet `json:"items"`
}
