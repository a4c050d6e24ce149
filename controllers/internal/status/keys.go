package status

import (
	"fmt"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

// Keys are the named keys of the pod that serves.
type Keys struct {
	// Secret is the one that the pod mounts, or empty.
	Secret  string
	Missing bool
}

func (f Facts) specNamesKeys() bool {
	access := f.Harness.Spec.Access
	return access != nil && access.KeysSecretRef != nil && access.KeysSecretRef.Name == f.Keys.Secret
}

// formerKeysNote returns a sentence if the pod takes the keys of a Secret that the spec no longer names.
func (f Facts) formerKeysNote() string {
	if f.Keys.Secret == "" || f.Keys.Missing || f.specNamesKeys() {
		return ""
	}
	return fmt.Sprintf(" It still takes the keys in Secret %q; to revoke them now, delete that.", f.Keys.Secret)
}

func (f Facts) keysWarnings() []v1.Warning {
	if !f.Keys.Missing || !f.specNamesKeys() {
		return nil
	}
	const format = "Secret %q does not exist, so there are no named keys; create it, or remove access.keysSecretRef"
	return []v1.Warning{{Reason: v1.ReasonKeysSecretNotFound, Message: fmt.Sprintf(format, f.Keys.Secret)}}
}
