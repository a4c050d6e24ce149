package workload

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/revision"
)

func addMounts(pod *corev1.Pod, rev *revision.Stored, check bool) {
	for _, m := range rev.Mounts {
		name := "mount-" + m.Name
		dir := revision.MountDir(m.Name)
		switch {
		case m.ConfigMap != nil:
			mount(pod, name, dir, configMapFiles(m.ConfigMap))
		case check:
			mountInPlaceOfClaim(pod, name, m, rev.Skills)
		default:
			claim := &corev1.PersistentVolumeClaimVolumeSource{
				ClaimName: m.PersistentVolumeClaim.ClaimName, ReadOnly: true,
			}
			mount(pod, name, dir, corev1.VolumeSource{PersistentVolumeClaim: claim})
		}
	}
}

// configMapFiles is optional, so that the last good revision can start when its ConfigMap has been deleted.
func configMapFiles(source *v1.ConfigMapMount) corev1.VolumeSource {
	files := &corev1.ConfigMapVolumeSource{
		LocalObjectReference: corev1.LocalObjectReference(source.LocalReference), Optional: new(true),
	}
	for _, item := range source.Items {
		files.Items = append(files.Items, corev1.KeyToPath{Key: item.Key, Path: item.Path})
	}
	return corev1.VolumeSource{ConfigMap: files}
}

// mountInPlaceOfClaim gives a check empty directories where the settings name some. The serving pod may hold the claim
// on another node, and the check would wait for it in vain.
func mountInPlaceOfClaim(pod *corev1.Pod, name string, m v1.Mount, skills []v1.SkillSource) {
	c := &pod.Spec.Containers[0]
	c.VolumeMounts = append(c.VolumeMounts, emptyDir(pod, name, revision.MountDir(m.Name)))
	for i, source := range skills {
		dir := revision.SkillDir(i, source)
		isMounted := slices.ContainsFunc(c.VolumeMounts, func(v corev1.VolumeMount) bool { return v.MountPath == dir })
		if source.Mount == m.Name && !isMounted {
			c.VolumeMounts = append(c.VolumeMounts, emptyDir(pod, SkillsPrefix+strconv.Itoa(i), dir))
		}
	}
}

// mountSandboxSecrets mounts what the plugin shell reads. None of it is worth keeping the agent from starting.
func mountSandboxSecrets(pod *corev1.Pod, harness *v1.Harness, rev *revision.Stored) {
	mount(pod, "sandbox-token", revision.SandboxTokenDir, optionalSecretFiles(harness.SandboxName()))
	for i, name := range rev.GitSecrets {
		mount(pod, "git-"+strconv.Itoa(i), revision.GitDir(i), optionalSecretFiles(name))
	}
}
