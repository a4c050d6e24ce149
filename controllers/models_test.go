package controllers_test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/rollout"
	"github.com/oharness/oharness-operator/test/fakemodel"
)

// modelProvider is the fake model, but answers everything with an HTTP status while it has one.
type modelProvider struct {
	url    string
	status atomic.Int32
}

func startProvider() *modelProvider {
	p, model := &modelProvider{}, &fakemodel.Server{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if status := int(p.status.Load()); status != 0 {
			w.WriteHeader(status)
			return
		}
		model.ServeHTTP(w, r)
	}))
	DeferCleanup(server.Close)
	p.url = server.URL
	return p
}

// endBackoff moves back the time at which a revision failed.
func (w *world) endBackoff(number string) {
	GinkgoHelper()
	var secrets corev1.SecretList
	Expect(w.List(bg, &secrets, client.MatchingLabels{v1.RevisionLabel: number})).To(Succeed())
	edit(secrets.Items[0].Name, func(secret *corev1.Secret) {
		marks := rollout.MarksIn(secret.Annotations)
		marks.Failure.At = marks.Failure.At.Add(-time.Hour)
		secret.Annotations[rollout.MarksAnnotation] = marks.String()
	})
}

var _ = Describe("The model's provider", func() {
	const mendKey = `mend apiKey in Secret "openai"`
	var provider *modelProvider
	setKey := func(key string) { w.putSecret("openai", "apiKey", key+marker, "baseURL", provider.url) }
	serve := func(key string) *corev1.Pod {
		setKey(key)
		return w.serve("{id: model-openai, configSecretRef: {name: openai}}", "model: openai/fake")
	}
	// probed has the operator ask the pod now, and not when its period ends.
	probed := func() v1.HarnessStatus {
		edit(podName, func(p *corev1.Pod) { p.Annotations["touched"] += "x" })
		return w.status()
	}

	BeforeEach(func() { provider = startProvider() })

	It("keeps a wrong key, model or fallback from the serving pod, and lets a key in that may not list models", func() {
		pod := serve("good")
		setKey("wrong")
		Eventually(w.status).Should(beStalled(v1.ReasonModelKeyRefused, `"openai/fake"`, mendKey, olderServes))
		setKey("good")
		w.patch("model: openai/absent-1")
		Eventually(w.status).Should(beStalled(v1.ReasonModelNotFound, `"openai/absent-1"`, olderServes))
		w.patch("model: openai/fake, fallbackModels: [openai/absent-2]")
		Eventually(w.status).Should(beStalled(v1.ReasonModelNotFound, `"openai/absent-2"`, olderServes))
		w.expectPodKept(pod)
		Expect(w.status()).To(haveCondition(v1.ConditionModelReady, "True", v1.ReasonModelAvailable))

		setKey("restricted")
		w.awaitReplacement(pod)
		Eventually(probed).Should(haveCondition(v1.ConditionModelReady, "Unknown", v1.ReasonModelUnverified))
		Expect(w.turn("/say hi").Text).To(Equal("hi"))
		Eventually(probed).Should(haveCondition(v1.ConditionModelReady, "True", v1.ReasonModelAvailable))
	})

	It("keeps an identity that it refuses from the serving pod", func() {
		pod := serve("good")
		Eventually(probed).Should(haveCondition(v1.ConditionModelReady, "True", v1.ReasonModelAvailable))
		provider.status.Store(http.StatusUnauthorized)
		w.patch("pod: {serviceAccountAnnotations: {eks.amazonaws.com/role-arn: wrong}}")
		Eventually(w.status).Should(beStalled(v1.ReasonModelKeyRefused, olderServes))
		w.expectPodKept(pod)
	})

	It("has a fallback that it lacks named in status, and keeps that from becoming the model", func() {
		setKey("good")
		w.serve("{id: model-openai, configSecretRef: {name: openai}}", "fallbackModels: [openai/absent]")
		Eventually(probed).Should(
			haveCondition(v1.ConditionModelReady, "True", v1.ReasonFallbackNotReady, `no model "openai/absent"`))
		w.patch("model: openai/absent, fallbackModels: null")
		Eventually(w.status).Should(beStalled(v1.ReasonModelNotFound, olderServes))
	})

	It("lets a change through while it is down", func() {
		pod := serve("good")
		provider.status.Store(http.StatusServiceUnavailable)
		setKey("wrong")
		w.awaitReplacement(pod)
		Eventually(probed).Should(And(
			beReady(), haveCondition(v1.ConditionModelReady, "Unknown", v1.ReasonModelUnreachable)))
	})

	It("is asked again about a change that it refused, which then needs more than an outage", func() {
		pod := serve("good")
		provider.status.Store(http.StatusUnauthorized)
		setKey("new")
		Eventually(w.status).Should(beStalled(v1.ReasonModelKeyRefused, "tried again"))
		provider.status.Store(http.StatusServiceUnavailable)
		w.endBackoff("2")
		Eventually(w.status).Should(beStalled(v1.ReasonModelUnreachable, "refused before", olderServes))
		w.expectPodKept(pod)
		provider.status.Store(0)
		w.endBackoff("2")
		w.awaitRevision(2)
	})

	It("holds up neither a first revision nor a change that does not bring the fault", func() {
		serve("wrong")
		refused := And(beReady(), haveCondition(v1.ConditionModelReady, "False", v1.ReasonModelKeyRefused, mendKey))
		Eventually(probed).Should(refused)
		Eventually(w.events).Should(ContainElement(HavePrefix("Warning ModelKeyRefused")))
		setKey("also-wrong")
		w.awaitRevision(2)

		setKey("good")
		w.awaitRevision(3)
		Eventually(probed).Should(haveCondition(v1.ConditionModelReady, "True", v1.ReasonModelAvailable))
		provider.status.Store(http.StatusUnauthorized) // The serving pod has made no call, and does not know.
		w.patch("instructions: new")
		w.awaitRevision(4)
		Eventually(probed).Should(refused)
	})

	It("is followed through real calls in both directions, which touch no pod", func() {
		pod := serve("good")
		provider.status.Store(http.StatusPaymentRequired)
		Expect(w.turn("hi").Error).To(HaveOccurred())
		Eventually(probed).Should(And(
			beReady(), haveCondition(v1.ConditionModelReady, "False", v1.ReasonModelOutOfQuota)))
		provider.status.Store(0)
		Expect(w.turn("hi").Error).NotTo(HaveOccurred())
		Eventually(probed).Should(haveCondition(v1.ConditionModelReady, "True", v1.ReasonModelAvailable))

		version := w.harness().ResourceVersion
		Consistently(func() string {
			w.turn("hi")
			probed()
			return w.harness().ResourceVersion
		}).Should(Equal(version))
		w.expectPodKept(pod)
	})

	It("has no condition if the image reports no models, and only known words if it does", func() {
		pod := serve("good")
		answerProbes(pod, http.StatusOK, `{"revision": 1, "models": [{"id": "a/b", "state": "`+marker+`"},
			{"id": "c/d\u001b", "state": "KeyRefused", "keyField": "two `+marker+`"}]}`)
		Eventually(w.status).Should(
			haveCondition(v1.ConditionModelReady, "Unknown", v1.ReasonFallbackNotReady, "\"c/d\ufffd\""))
		answerProbes(pod, http.StatusOK, `{"revision": 1}`)
		Eventually(w.status).Should(And(beReady(),
			HaveField("Conditions", Not(ContainElement(HaveField("Type", v1.ConditionModelReady))))))
	})
})
