package workload

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/problem"
)

// Claim shapes the claim, and returns the change that cannot be carried out, if there is one. The field is where
// the Harness has storage.
func Claim(field string, storage v1.Storage, claim *corev1.PersistentVolumeClaim) *problem.Problem {
	has := claim.Spec.Resources.Requests.Storage()
	if claim.UID == "" {
		claim.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
		claim.Spec.StorageClassName = storage.StorageClassName
		size := cmp.Or(storage.Size, new(resource.MustParse("1Gi")))
		claim.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: *size}
		return nil
	}
	capacity := claim.Status.Capacity.Storage()
	switch class := *cmp.Or(claim.Spec.StorageClassName, new("")); {
	case storage.StorageClassName != nil && *storage.StorageClassName != class:
		return problem.Stalling(v1.ReasonStorageChangeRefused, "%s.storageClassName cannot change: "+
			"claim %q has class %q; set it back, or delete the claim and the pod to start on an empty volume",
			field, claim.Name, class)
	case storage.Size == nil:
	case storage.Size.Cmp(*has) < 0 && isGrowing(claim) && storage.Size.Cmp(*capacity) <= 0:
		return problem.Stalling(v1.ReasonStorageChangeRefused,
			"%s.size can be lowered only to more than claim %q has; set it above %s", field, claim.Name, capacity)
	case storage.Size.Cmp(*has) < 0 && !isGrowing(claim):
		return problem.Stalling(v1.ReasonStorageChangeRefused,
			"%s.size cannot shrink: claim %q has %s; set it to at least that", field, claim.Name, has)
	default:
		claim.Spec.Resources.Requests[corev1.ResourceStorage] = *storage.Size
	}
	return nil
}

// isGrowing reports whether the claim asks for more than its volume has.
func isGrowing(claim *corev1.PersistentVolumeClaim) bool {
	capacity := claim.Status.Capacity.Storage()
	return !capacity.IsZero() && capacity.Cmp(*claim.Spec.Resources.Requests.Storage()) < 0
}

// FailedResize returns why the claim does not grow, or nil. It quotes no words of the storage driver.
func FailedResize(field string, claim *corev1.PersistentVolumeClaim) *problem.Problem {
	if claim == nil || !isGrowing(claim) {
		return nil
	}
	state := claim.Status.AllocatedResourceStatuses[corev1.ResourceStorage]
	infeasible := state == corev1.PersistentVolumeClaimControllerResizeInfeasible ||
		state == corev1.PersistentVolumeClaimNodeResizeInfeasible
	if !infeasible && !slices.ContainsFunc(claim.Status.Conditions, isResizeError) {
		return nil
	}
	found := problem.Waiting(v1.ReasonResizeFailed, "claim %q has failed to grow from %s to %s; "+
		"mend the cause or lower %s.size, and see: kubectl describe pvc %s",
		claim.Name, claim.Status.Capacity.Storage(), claim.Spec.Resources.Requests.Storage(), field, claim.Name)
	found.Stalled = infeasible
	return found
}

func isResizeError(c corev1.PersistentVolumeClaimCondition) bool {
	isError := c.Type == corev1.PersistentVolumeClaimControllerResizeError ||
		c.Type == corev1.PersistentVolumeClaimNodeResizeError
	return isError && c.Status == corev1.ConditionTrue
}
