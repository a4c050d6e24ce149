package controllers

import (
	"strconv"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

var _ = ginkgo.Describe("In a large fleet", func() {
	ginkgo.It("the Harnesses that wait for an upgrade try no more often, together, than a hundred do", func() {
		var queue upgradeQueue
		named := func(i int) types.NamespacedName { return types.NamespacedName{Name: strconv.Itoa(i)} }
		gomega.Expect(queue.join(named(0))).To(gomega.Equal(resyncPeriod))
		for i := range 5000 {
			queue.join(named(i))
		}
		gomega.Expect(queue.join(named(0))).To(gomega.Equal(250 * time.Second))
		for i := range 4900 {
			queue.leave(named(i))
		}
		gomega.Expect(queue.join(named(4999))).To(gomega.Equal(resyncPeriod))
	})

	ginkgo.It("the cache keeps of a pod's status what tells its state", func() {
		ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse}
		exited := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1, Message: "report"}}
		pod := &corev1.Pod{Status: corev1.PodStatus{
			PodIP: "10.0.0.1", HostIP: "10.0.0.2",
			Conditions: []corev1.PodCondition{{Type: corev1.PodInitialized}, ready},
			ContainerStatuses: []corev1.ContainerStatus{{
				Name: "harness", ContainerID: "id", LastTerminationState: exited,
				VolumeMounts: []corev1.VolumeMountStatus{{Name: "data"}},
			}},
		}}
		gomega.Expect(stripUnusedFields(pod)).To(gomega.HaveField("Status", corev1.PodStatus{
			PodIP: "10.0.0.1", Conditions: []corev1.PodCondition{ready},
			ContainerStatuses: []corev1.ContainerStatus{{Name: "harness", LastTerminationState: exited}},
		}))
	})

	ginkgo.It("the cache does not keep kubectl's copy of a Harness", func() {
		harness := &v1.Harness{}
		harness.Annotations = map[string]string{
			corev1.LastAppliedConfigAnnotation: "{}",
			v1.RestartedAtAnnotation:           "now",
		}
		gomega.Expect(stripUnusedFields(harness)).
			To(gomega.HaveField("Annotations", map[string]string{v1.RestartedAtAnnotation: "now"}))
	})
})
