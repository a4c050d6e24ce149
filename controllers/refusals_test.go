package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

var _ = Describe("A refused write", func() {
	It("of a mark shows in status, and does not hold up suspend", func() {
		mend := w.breakWrites(true, "secrets", "UPDATE")
		w.startOperator()
		w.putPlugins("")
		w.create(newHarness("agent", ""))
		Eventually(w.status).Should(haveCondition(v1.ConditionAvailable, "True", v1.ReasonServing))
		w.patch("suspend: true")
		Eventually(w.status).Should(haveCondition(v1.ConditionReady, "False", v1.ReasonSuspended))
		w.patch("suspend: false")
		Eventually(w.status).Should(beStalled(v1.ReasonObjectRefused, `Secret "agent-harness-`))
		mend()
		w.awaitRevision(1) // This spec waits for the periodic reconcile, and so shows that there is one.
	})

	It("of a label that is repaired does not hold up suspend", func() {
		w.serve("", "")
		w.operator.stop()
		edit(podName, func(p *corev1.Pod) { delete(p.Labels, "app.kubernetes.io/name") })
		DeferCleanup(w.breakWrites(false, "pods", "UPDATE"))
		w.patch("suspend: true")
		w.startOperator()
		Eventually(w.status).Should(haveCondition(v1.ConditionReady, "False", v1.ReasonSuspended))
	})

	It("of the pod's deletion is not called a drain", func() {
		w.serve("", "")
		mend := w.breakWrites(true, "pods", "DELETE")
		DeferCleanup(func() { Eventually(func() error { return w.DeleteAllOf(bg, &corev1.Pod{}) }).Should(Succeed()) })
		DeferCleanup(mend)
		w.patch("suspend: true")
		Eventually(w.status).Should(beStalled(v1.ReasonObjectRefused, `Pod "agent-harness"`))
	})
})

var _ = Describe("A resize that fails", func() {
	It("shows in status, and can be lowered to anything above what the volume has", func() {
		claim := func() *corev1.PersistentVolumeClaim { return get[corev1.PersistentVolumeClaim](podName) }
		requested := func() string { return claim().Spec.Resources.Requests.Storage().String() }
		driverSays := func(capacity string, state corev1.ClaimResourceStatus, conditions string) {
			changed := claim()
			changed.Status.Capacity = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse(capacity)}
			changed.Status.Conditions = parse[[]corev1.PersistentVolumeClaimCondition](conditions)
			changed.Status.AllocatedResourceStatuses = map[corev1.ResourceName]corev1.ClaimResourceStatus{
				corev1.ResourceStorage: state,
			}
			Expect(w.Status().Update(bg, changed)).To(Succeed())
		}
		pod := w.serve("", "storage: {size: 2Gi}")
		w.patch("storage: {size: 9Ti}")
		Eventually(requested).Should(Equal("9Ti"))
		failure := `[{type: ControllerResizeError, status: "True", message: ` + marker + `}]`
		driverSays("2Gi", corev1.PersistentVolumeClaimControllerResizeInProgress, failure)
		Eventually(w.status).Should(beWaiting(v1.ReasonResizeFailed, "kubectl describe pvc agent-harness"))
		driverSays("2Gi", corev1.PersistentVolumeClaimControllerResizeInfeasible, failure)
		Eventually(w.status).Should(beStalled(v1.ReasonResizeFailed, "2Gi", "9Ti"))

		w.patch("storage: {size: 2Gi}")
		Eventually(w.status).Should(beStalled(v1.ReasonStorageChangeRefused, "above 2Gi"))
		w.patch("storage: {size: 3Gi}")
		Eventually(requested).Should(Equal("3Gi"))
		driverSays("2Gi", corev1.PersistentVolumeClaimControllerResizeInProgress, "[]")
		Expect(w.awaitReady().UID).To(Equal(pod.UID))
	})
})
