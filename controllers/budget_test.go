package controllers_test

import (
	"fmt"
	"net/http/httptest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/test/fakemodel"
)

var _ = Describe("A budget", func() {
	It("fails runs and degrades the Harness once it is spent, and needs a price for the model", func() {
		model := httptest.NewServer(&fakemodel.Server{})
		DeferCleanup(model.Close)
		w.putSecret("openai", "config.json", fmt.Sprintf(
			`{"baseURL": %q, "models": [{"id": "dear", "price": {"input": 0, "output": 50000}}]}`, model.URL))
		pod := w.serve("{id: model-openai, configSecretRef: {name: openai}}",
			"model: openai/dear, budgets: [{period: month, usd: 0.5}, {period: day, usd: 200, per: caller}]")
		Expect(w.turn("hi").CostUSD).To(Equal(0.5))

		w.startRun("late", "hello", "")
		w.awaitRun("late", And(HaveField("Phase", v1.RunFailed), HaveField("Reason", v1.ReasonBudgetExceeded)))
		w.startOperator() // It fetches the report at once.
		Eventually(w.status).Should(haveCondition(v1.ConditionDegraded, "True", v1.ReasonBudgetSpent))

		w.patch("model: openai/unpriced")
		Eventually(w.status).Should(beStalled(v1.ReasonUnpricedModel, "keeps serving"))
		w.expectPodKept(pod)
	})
})
