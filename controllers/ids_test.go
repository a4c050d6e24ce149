package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/oharness/oharness-operator/controllers"
)

var _ = Describe("User ids that are left to the platform", func() {
	leaveIDs := func(options *controllers.Options) { options.PlatformUserIDs = true }
	const hardening = `"runAsNonRoot": true, "fsGroupChangePolicy": "OnRootMismatch",
		"seccompProfile": {"type": "RuntimeDefault"}`

	It("replace no running pod, and are missing from every later one", func() {
		lab.Node.AddImage("toolbox")
		agent := w.serve("", "sandbox: {image: toolbox}, toolContainers: [{name: a, image: toolbox}]")
		Eventually(w.status).Should(haveSandbox())
		sandbox := sandboxPod()
		for _, pod := range []*corev1.Pod{agent, sandbox} {
			Expect(asJSON(pod.Spec.SecurityContext)).
				To(MatchJSON(`{"runAsUser": 65532, "runAsGroup": 65532, "fsGroup": 65532, ` + hardening + `}`))
		}

		w.startOperator(leaveIDs)
		w.expectPodKept(agent)
		Expect(sandboxPod().UID).To(Equal(sandbox.UID))

		var before corev1.PodList
		Expect(w.List(bg, &before)).To(Succeed())
		since := &client.ListOptions{
			Namespace: w.namespace,
			Raw:       &metav1.ListOptions{ResourceVersion: before.ResourceVersion},
		}
		changes := must(lab.Client.Watch(bg, &corev1.PodList{}, since))
		DeferCleanup(changes.Stop)
		w.remove(&corev1.Pod{}, sandboxName)
		w.patch("instructions: new")
		created := map[string]*corev1.Pod{}
		Eventually(func() map[string]*corev1.Pod {
			var change watch.Event
			Eventually(changes.ResultChan()).Should(Receive(&change))
			if pod, ok := change.Object.(*corev1.Pod); ok && change.Type == watch.Added {
				created[pod.Name] = pod
			}
			return created
		}).Should(And(HaveKey(podName), HaveKey(checkName), HaveKey(sandboxName)))
		for _, pod := range created {
			Expect(pod.Spec.InitContainers).NotTo(BeEmpty())
			Expect(asJSON(pod.Spec)).NotTo(MatchRegexp(`"(runAsUser|runAsGroup|fsGroup)"`))
			Expect(asJSON(pod.Spec.SecurityContext)).To(MatchJSON(`{` + hardening + `}`))
		}
	})

	It("yield to those that a Harness names", func() {
		w.startOperator(leaveIDs)
		w.putPlugins("")
		w.create(newHarness("agent", "pod: {securityContext: {runAsUser: 1000}}"))
		Expect(asJSON(w.awaitRevision(1).Spec.SecurityContext)).To(MatchJSON(`{"runAsUser": 1000, ` + hardening + `}`))
	})
})
