//go:build e2e

package e2e_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

var _ = Describe("The provider check", Label("models"), func() {
	It("keeps a wrong key or model from a busy pod, and lets a change through that the provider cannot judge", func() {
		provider := func(path, key string) { secret("asked", `baseURL: "`+outside+path+`", apiKey: `+key) }
		model := func(id string) { kubectl("patch ohar asked --type=merge -p", `{"spec": {"model": "`+id+`"}}`) }
		status := func() string { return must(kubectlHarness("", "status asked")) }
		provider("/model/", "key-good")
		a := deploy("asked", "{id: model-anthropic, configSecretRef: {name: asked}}",
			"model: anthropic/fake, ephemeral: true")
		DeferCleanup(func() { kubectl("delete ohar asked") })
		kubectl("wait --for=condition=ModelReady --timeout=1m ohar/asked")

		pod, stop := a.podUID(), a.keepTalking()
		provider("/model/", "key-wrong")
		Eventually(a.state).Should(HavePrefix(v1.ReasonModelKeyRefused))
		GinkgoWriter.Println(status())
		Expect(status()).To(And(ContainSubstring(`mend apiKey in Secret "asked"`), Not(ContainSubstring("key-wrong"))))
		model("anthropic/absent")
		provider("/model/", "key-good")
		Eventually(a.state).Should(HavePrefix(v1.ReasonModelNotFound))
		Expect(status()).To(ContainSubstring(`has no model "anthropic/absent"`))
		Consistently(a.podUID, time.Second).Should(Equal(pod))
		Expect(stop()).To(BeNumerically(">", 1))

		By("a key that may not list models")
		a.replace(func() { provider("/model/", "key-restricted") })
		Eventually(a.state).Should(HavePrefix(v1.ReasonServing))

		By("an outage")
		a.replace(func() { provider("/outage/", "key-wrong") })
		Eventually(a.state).Should(HavePrefix(v1.ReasonServing))
		Eventually(status).Should(MatchRegexp(`ModelReady +Unknown +ModelUnreachable`))
	})
})
