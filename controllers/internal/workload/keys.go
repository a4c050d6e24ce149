package workload

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/oharness/oharness-operator/controllers/internal/revision"
)

const keysVolume = "keys"

// mountKeys mounts the user's own Secret, so that revoking a key needs neither a rollout nor the operator. The volume
// is optional: the kubelet then empties it when the Secret is deleted, where it would otherwise keep the last files.
func mountKeys(pod *corev1.Pod, secret string) {
	mount(pod, keysVolume, revision.KeysDir, optionalSecretFiles(secret))
}

func optionalSecretFiles(name string) corev1.VolumeSource {
	source := secretFiles(name, nil)
	source.Secret.Optional = new(true)
	return source
}

// KeysVolumes returns the pod's volume of named keys, or none. It is all that [KeysSecretOf] needs of a pod.
func KeysVolumes(pod *corev1.Pod) []corev1.Volume {
	for _, volume := range pod.Spec.Volumes {
		if volume.Name == keysVolume && volume.Secret != nil {
			return []corev1.Volume{volume}
		}
	}
	return nil
}

// KeysSecretOf returns the Secret with the pod's named keys. It is empty if there is none.
func KeysSecretOf(pod *corev1.Pod) string {
	if volumes := KeysVolumes(pod); len(volumes) > 0 {
		return volumes[0].Secret.SecretName
	}
	return ""
}
