// Package v1 holds the kinds of the group oharness.dev, with their condition types and reasons.
//
// +kubebuilder:object:generate=true
// +groupName=oharness.dev
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion names this API.
var GroupVersion = schema.GroupVersion{Group: "oharness.dev", Version: "v1"}

// AddToScheme adds the kinds to a scheme.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Harness{}, &HarnessList{}, &RuntimePluginSet{}, &RuntimePluginSetList{})
	scheme.AddKnownTypes(GroupVersion, &HarnessRun{}, &HarnessRunList{}, &HarnessTrigger{}, &HarnessTriggerList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
