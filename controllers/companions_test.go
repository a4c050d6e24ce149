package controllers_test

import (
	"context"
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

var _ = Describe("The objects of a Harness", func() {
	It("are repaired when they are edited, unlabelled or deleted", func() {
		pod := w.serve("", "")
		selector := get[corev1.Service](podName).Spec.Selector
		edit(podName, func(s *corev1.Service) {
			s.Spec.Selector, s.Spec.Type = map[string]string{"a": "b"}, corev1.ServiceTypeNodePort
		})
		edit(podName, func(p *networkingv1.NetworkPolicy) { p.Labels, p.Spec.Ingress = nil, nil })
		edit(podName, func(p *corev1.Pod) {
			delete(p.Labels, v1.HarnessLabel)
			delete(p.Labels, "app.kubernetes.io/component")
		})
		w.remove(&corev1.ServiceAccount{}, podName)
		w.remove(&corev1.Secret{}, podName)
		Eventually(func(g Gomega) {
			g.Expect(get[corev1.Service](podName).Spec).
				To(And(HaveField("Selector", selector), HaveField("Type", corev1.ServiceTypeClusterIP)))
			g.Expect(get[networkingv1.NetworkPolicy](podName).Spec.Ingress).To(HaveLen(2))
			g.Expect(get[corev1.Pod](podName).Labels).To(Equal(pod.Labels))
			g.Expect(get[corev1.ServiceAccount](podName)).NotTo(BeNil())
			g.Expect(get[corev1.Secret](podName)).To(HaveField("Data", HaveKey(v1.TokenKey)))
		}).Should(Succeed())
		Expect(w.awaitReady().UID).To(Equal(pod.UID))
	})

	DescribeTable("do not keep a pod from coming back when one cannot be created", func(
		down bool, wanted types.GomegaMatcher,
	) {
		pod := w.serve("", "")
		mend := w.breakWrites(down, "services", "CREATE")
		w.remove(&corev1.Service{}, podName)
		Eventually(w.status).Should(wanted)
		w.remove(&corev1.Pod{}, podName)
		w.awaitReplacement(pod)
		mend()
		w.requeueUntil(beReady())
	},
		Entry("for a webhook that is down", true, beStalled(v1.ReasonObjectRefused, "down.example.com")),
		Entry("for an error of the server", false,
			beWaiting(v1.ReasonObjectRefused, `failed to create Service "agent-harness"`)),
	)

	DescribeTable("are not called ready while the API server fails to bring one up to date", func(
		operation, spec, message string,
	) {
		pod := w.serve("", "")
		mend := w.breakWrites(false, "networkpolicies", operation)
		w.patch(`networkPolicy: ` + spec)
		Eventually(w.status).Should(beWaiting(v1.ReasonObjectRefused, message))
		mend()
		w.requeueUntil(beReady())
		Expect(w.awaitReady().UID).To(Equal(pod.UID))
	},
		Entry("by a change", "UPDATE", `{egress: [{ports: [{port: 443}]}]}`, "failed to change NetworkPolicy"),
		Entry("by deleting it", "DELETE", `{enabled: false}`, "failed to delete NetworkPolicy"),
	)

	It("are never taken from somebody else", func() {
		w.putSecret(podName, "token", "theirs")
		theirs := get[corev1.Secret](podName)
		w.startOperator()
		w.putPlugins("")
		w.create(newHarness("agent", ""))
		Eventually(w.status).Should(beStalled(v1.ReasonNameTaken, `Secret "agent-harness"`))
		Expect(get[corev1.Pod](podName)).To(BeNil())
		Expect(get[corev1.Secret](podName)).To(Equal(theirs))
		edit(podName, func(s *corev1.Secret) { s.Labels = map[string]string{v1.HarnessLabel: "agent"} })
		w.awaitReady()
		Expect(w.agent().Token).To(Equal("theirs"))
	})

	It("are adopted after a restore, with the sessions on the claim", func() {
		// No garbage collector runs here, so all but the pod stay, with an owner that is gone.
		w.serve("", "")
		w.turn("hi")
		w.operator.stop()
		w.remove(&v1.Harness{}, "agent")
		w.remove(&corev1.Pod{}, podName)
		w.create(newHarness("agent", ""))
		w.startOperator()
		w.awaitRevision(1)
		Expect(w.agent().Sessions(bg, "")).To(HaveField("Items", HaveLen(1)))
		Expect(get[corev1.Service](podName).OwnerReferences).To(ConsistOf(HaveField("UID", w.harness().UID)))
	})
})

// breakWrites has a webhook fail an operation on a resource, and on ConfigMaps, which tell when it is in force.
func (w *world) breakWrites(down bool, resource, operation string) (mend func()) {
	fail := func(context.Context, admission.Request) admission.Response {
		return admission.Errored(http.StatusInternalServerError, errors.New("out of order"))
	}
	server := httptest.NewTLSServer(&admission.Webhook{Handler: admission.HandlerFunc(fail)})
	DeferCleanup(server.Close)
	if down {
		server.Close()
	}
	return w.addWebhook(server, resource, operation)
}

// addWebhook has a server judge an operation on a resource. The server must not allow a ConfigMap.
func (w *world) addWebhook(server *httptest.Server, resource, operation string) (remove func()) {
	hook := parse[admissionv1.ValidatingWebhookConfiguration](`{metadata: {name: ` + w.namespace + `},
  webhooks: [{name: down.example.com, sideEffects: None,
  admissionReviewVersions: [v1], clientConfig: {url: "` + server.URL + `"},
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ` + w.namespace + `}},
  rules: [{operations: [` + operation + `], apiGroups: ["*"], apiVersions: [v1], resources: [` + resource + `]},
    {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [configmaps]}]}]}`)
	hook.Webhooks[0].ClientConfig.CABundle = certificateOf(server)
	w.create(&hook)
	Eventually(func() error {
		return w.Create(bg, &corev1.ConfigMap{ObjectMeta: named("probe")}, client.DryRunAll)
	}).Should(MatchError(ContainSubstring("webhook")))
	return func() { w.remove(&hook, w.namespace) }
}

func certificateOf(server *httptest.Server) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
}
