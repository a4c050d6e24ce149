package controllers

import (
	"slices"
	"unique"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/workload"
)

// stripUnusedFields drops what the operator never reads of an object, before the cache keeps it. It writes them by
// patches and to their status alone, so nothing is lost.
func stripUnusedFields(cached any) (any, error) {
	switch object := cached.(type) {
	case *corev1.Pod:
		stripPod(object)
	case *v1.Harness:
		delete(object.Annotations, corev1.LastAppliedConfigAnnotation)
	case *v1.HarnessRun:
		stripIfFinished(object)
	}
	if object, ok := cached.(client.Object); ok {
		object.SetManagedFields(nil)
		shareStrings(object)
	}
	return cached, nil
}

func stripPod(pod *corev1.Pod) {
	pod.Spec = corev1.PodSpec{
		NodeName: pod.Spec.NodeName, RestartPolicy: pod.Spec.RestartPolicy, Volumes: workload.KeysVolumes(pod),
		Containers: namesAndImages(pod.Spec.Containers), InitContainers: namesAndImages(pod.Spec.InitContainers),
	}
	status := pod.Status
	pod.Status = corev1.PodStatus{
		Phase: status.Phase, Reason: status.Reason, Message: status.Message, PodIP: status.PodIP,
		Conditions:            slices.Clone(slices.DeleteFunc(status.Conditions, isUnreadCondition)),
		ContainerStatuses:     statesOf(status.ContainerStatuses),
		InitContainerStatuses: statesOf(status.InitContainerStatuses),
	}
}

// isUnreadCondition holds for those that only lead up to Ready.
func isUnreadCondition(c corev1.PodCondition) bool {
	return c.Type == corev1.PodReadyToStartContainers || c.Type == corev1.PodInitialized ||
		c.Type == corev1.ContainersReady
}

func namesAndImages(containers []corev1.Container) (stripped []corev1.Container) {
	for _, c := range containers {
		stripped = append(stripped, corev1.Container{Name: c.Name, Image: c.Image})
	}
	return stripped
}

func statesOf(containers []corev1.ContainerStatus) (stripped []corev1.ContainerStatus) {
	for _, c := range containers {
		stripped = append(stripped, corev1.ContainerStatus{
			Name: c.Name, Ready: c.Ready, Started: c.Started, RestartCount: c.RestartCount,
			State: c.State, LastTerminationState: c.LastTerminationState,
		})
	}
	return stripped
}

// shareStrings has objects use one copy of the words that most of them repeat.
func shareStrings(object client.Object) {
	object.SetNamespace(shared(object.GetNamespace()))
	object.SetLabels(sharedMap(object.GetLabels()))
	owners := object.GetOwnerReferences()
	for i := range owners {
		owners[i].APIVersion = shared(owners[i].APIVersion)
		owners[i].Kind = shared(owners[i].Kind)
	}
	if harness, ok := object.(*v1.Harness); ok {
		for i := range harness.Status.Conditions {
			c := &harness.Status.Conditions[i]
			c.Type = shared(c.Type)
			c.Status = shared(c.Status)
			c.Reason = shared(c.Reason)
			c.Message = shared(c.Message)
		}
	}
}

func sharedMap(original map[string]string) map[string]string {
	if original == nil {
		return nil
	}
	result := make(map[string]string, len(original))
	for key, value := range original {
		result[shared(key)] = shared(value)
	}
	return result
}

func shared[T ~string](text T) T { return unique.Make(text).Value() }
