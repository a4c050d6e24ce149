package controllers_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

const logName = "agent-harness-log"

// endProbation moves back the time since which the pod is ready. It lives in the cluster, so that lets time pass.
func (w *world) endProbation() {
	GinkgoHelper()
	Expect(retry.RetryOnConflict(retry.DefaultRetry, func() error {
		pod := get[corev1.Pod](podName)
		if pod == nil {
			return nil
		}
		for i, condition := range pod.Status.Conditions {
			if condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue {
				pod.Status.Conditions[i].LastTransitionTime = metav1.NewTime(pod.CreationTimestamp.Add(-time.Hour))
			}
		}
		return client.IgnoreNotFound(w.Status().Update(bg, pod))
	})).To(Succeed())
}

// serveLog gives the pod's node a kubelet's address, at which the API server finds this log for every pod.
func serveLog(pod *corev1.Pod, log string) {
	GinkgoHelper()
	kubelet := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, log)
	}))
	DeferCleanup(kubelet.Close)
	address := netip.MustParseAddrPort(kubelet.Listener.Addr().String())
	node := &corev1.Node{ObjectMeta: named(pod.Spec.NodeName)}
	node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: address.Addr().String()}}
	node.Status.DaemonEndpoints.KubeletEndpoint.Port = int32(address.Port())
	Expect(lab.Client.Create(bg, node)).To(Succeed())
	DeferCleanup(func() { Expect(lab.Client.Delete(bg, node)).To(Succeed()) })
}

var _ = Describe("A new revision", func() {
	var pod *corev1.Pod

	BeforeEach(func() {
		w.serve("", "")
		w.patch("instructions: new")
		pod = w.awaitRevision(2)
	})

	It("is rolled back if it crashes soon after it was ready, also when its log cannot be read", func() {
		Expect(lab.Node.Crash(pod)).To(Succeed())
		Eventually(w.status).Should(beStalled(v1.ReasonPodFailed, olderServes, "tried again"))
		Expect(asJSON(w.status())).NotTo(ContainSubstring(logName))
	})

	It("replaces the last good one once it has served for a while, and then causes no write", func() {
		Expect(w.revisions()).To(ConsistOf("1", "2"))
		w.endProbation()
		Eventually(w.revisions).Should(ConsistOf("2"))
		Eventually(func() int32 { return get[v1.RuntimePluginSet]("base").Status.ReadyHarnesses }).
			Should(BeEquivalentTo(1))
		w.startOperator()
		Consistently(w.operator.written).Should(BeEmpty())
	})

	It("does not become good while it drains for a required plugin that has exited", func() {
		answerProbes(pod, http.StatusOK, `{"revision": 2, "plugins": [
			{"id": "demo-tool", "required": true, "state": "failed", "reason": "Exited"}]}`)
		Eventually(w.status).Should(beStalled(v1.ReasonExited))
		w.endProbation()
		Consistently(w.revisions).Should(ConsistOf("1", "2"))
	})

	It("leaves the end of its log in a Secret when it fails, and nowhere else, until it is given up", func() {
		serveLog(pod, strings.Repeat("an earlier line\n", 10_000)+marker+"\n")
		Expect(lab.Node.Crash(pod)).To(Succeed())
		Eventually(w.status).Should(beStalled(v1.ReasonPodFailed, olderServes, `Secret "`+logName+`"`))
		Expect(w.status().Logs).To(ConsistOf(v1.LogReference{Condition: v1.ConditionReady, SecretName: logName}))
		kept := get[corev1.Secret](logName)
		Expect(string(kept.Data[v1.LogKey])).To(And(HavePrefix("an earlier line\n"), HaveSuffix(marker+"\n")))
		Expect(len(kept.Data[v1.LogKey])).To(BeNumerically("<=", 32<<10))
		Expect(metav1.IsControlledBy(kept, w.harness())).To(BeTrue())
		Expect(asJSON(kept.ObjectMeta) + asJSON(w.events()) + string(logs.Contents())).NotTo(ContainSubstring(marker))

		w.patch("instructions: null")
		Eventually(get[corev1.Secret, *corev1.Secret]).WithArguments(logName).Should(BeNil())
	})

	It("is rolled back without touching another's Secret that has the name for its log", func() {
		serveLog(pod, "a line\n")
		w.putSecret(logName, "log", "theirs")
		theirs := get[corev1.Secret](logName)
		Expect(lab.Node.Crash(pod)).To(Succeed())
		Eventually(w.status).Should(beStalled(v1.ReasonPodFailed, olderServes))
		Expect(asJSON(w.status())).NotTo(ContainSubstring(logName))
		Expect(get[corev1.Secret](logName)).To(Equal(theirs))
	})
})
