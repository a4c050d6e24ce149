package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// TriggerLabel is on every run of a HarnessTrigger, with its name as the value.
const TriggerLabel = "oharness.dev/trigger"

// NewRun returns a run of the trigger, for the API server to name. Once created, it counts among the trigger's active
// runs and then its history, and is deleted with it.
func (t *HarnessTrigger) NewRun() *HarnessRun {
	template := t.Spec.Run.DeepCopy()
	template.TTLAfterFinished = nil // The trigger applies it.
	owner := metav1.OwnerReference{
		APIVersion: GroupVersion.String(), Kind: "HarnessTrigger", Name: t.Name, UID: t.UID, Controller: new(true),
	}
	return &HarnessRun{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: t.Namespace, GenerateName: t.Name + "-manual-",
			Labels: map[string]string{TriggerLabel: t.Name}, OwnerReferences: []metav1.OwnerReference{owner},
		},
		Spec: HarnessRunSpec{RunTemplate: *template},
	}
}
