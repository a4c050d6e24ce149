package controllers_test

import (
	"context"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

// recordAtAdmission notes, for each pod that is admitted, its name and what look returns at that moment.
func (w *world) recordAtAdmission(look func() string) (records func() []string) {
	var mu sync.Mutex
	var seen []string
	record := func(_ context.Context, request admission.Request) admission.Response {
		defer GinkgoRecover()
		if request.Kind.Kind != "Pod" {
			return admission.Denied("this is the probe")
		}
		mu.Lock()
		defer mu.Unlock()
		seen = slices.Compact(append(seen, request.Name+" "+look()))
		return admission.Allowed("")
	}
	server := httptest.NewTLSServer(&admission.Webhook{Handler: admission.HandlerFunc(record)})
	DeferCleanup(server.Close)
	DeferCleanup(w.addWebhook(server, "pods", "CREATE"))
	return func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(seen)
	}
}

var _ = Describe("The annotations of the ServiceAccount", func() {
	const role = "eks.amazonaws.com/role-arn"
	annotations := func() map[string]string { return get[corev1.ServiceAccount](podName).Annotations }
	withRole := func(value string) string { return `pod: {serviceAccountAnnotations: {` + role + `: ` + value + `}}` }

	It("are there when each pod is admitted, and go without those of others", func() {
		rolesAtAdmission := w.recordAtAdmission(func() string { return annotations()[role] })
		w.serve("", withRole("first"))
		edit(podName, func(account *corev1.ServiceAccount) {
			metav1.SetMetaDataAnnotation(&account.ObjectMeta, "theirs", "kept")
			account.Annotations[role] = "edited"
		})
		Eventually(annotations).Should(HaveKeyWithValue(role, "first"))

		w.patch(withRole("second"))
		w.awaitRevision(2)
		w.patch(`pod: {serviceAccountAnnotations: null}`)
		w.awaitRevision(3)
		Expect(annotations()).To(Equal(map[string]string{"theirs": "kept"}))
		Expect(rolesAtAdmission()).To(Equal([]string{
			podName + " first", checkName + " second", podName + " second", checkName + " ", podName + " ",
		}))
	})

	DescribeTable("stay those of the serving revision", func(change, reason string) {
		pod := w.serve("", withRole("first"))
		w.patch(change)
		Eventually(w.status).Should(beStalled(reason))
		Eventually(annotations).Should(HaveKeyWithValue(role, "first"))
		w.expectPodKept(pod)
		w.remove(&corev1.Pod{}, podName)
		w.awaitReplacement(pod)
		Expect(annotations()).To(HaveKeyWithValue(role, "first"))
	},
		Entry("after a failed check", withRole("second")+`, image: "absent:1"`, v1.ReasonImagePullFailed),
		Entry("when the cluster refuses the new ones", withRole(`second, "no name": a`), v1.ReasonObjectRefused),
	)

	It("are refused for an account that is not the Harness's own", func() {
		harness := newHarness("agent", `pod: {serviceAccountName: other, serviceAccountAnnotations: {a: b}}`)
		harness.Namespace = w.namespace
		Expect(w.Create(bg, harness)).To(
			MatchError(ContainSubstring("annotate the one in serviceAccountName yourself")))
	})

	It("are admitted as the sample of each cloud has them", func() {
		samples := filepath.Join(root, "config", "samples", "clouds")
		applied := must(lab.Kubectl(bg, "", "apply", "--dry-run=server", "-n", w.namespace, "-f", samples))
		for _, cloud := range []string{"azure", "bedrock", "vertex"} {
			Expect(applied).To(ContainSubstring("harness.oharness.dev/" + cloud))
		}
	})
})
