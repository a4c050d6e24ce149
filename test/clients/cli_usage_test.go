package clients_test

import (
	"encoding/json"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
)

var _ = Describe("kubectl harness usage", func() {
	BeforeEach(startHarness)

	It("shows what was spent, and a budget that refuses", func() {
		Expect(output(0, "", "usage")).To(HavePrefix("No model calls from "))
		crash(func() {
			settings := `{"model": "openai/fake", "budgets": [{"period": "month", "tokens": 5}]}`
			Expect(os.WriteFile(filepath.Join(home, "config.json"), []byte(settings), 0o600)).To(Succeed())
		})
		output(0, "", "run", "First")
		Expect(output(1, "", "run", "Second")).To(ContainSubstring("the budget of 5 tokens a month is spent"))

		var usage api.UsageReport
		Expect(json.Unmarshal([]byte(output(0, "", "usage", "-o", "json")), &usage)).To(Succeed())
		Expect(usage.Items).To(HaveLen(1))
		input := usage.Items[0].Usage.InputTokens
		Expect(output(0, "", "usage")).To(And(
			MatchRegexp(`(?m)^%s +openai/fake +1 +%d +0 +10 +0.0000 +1 unpriced$`, usage.Items[0].Day, input),
			MatchRegexp(`(?m)^TOTAL +1 +%d `, input),
			MatchRegexp(`(?m)^5 tokens a month +0.0000 +%d +spent +\d{4}-\d\d-01$`, input+10),
		))
		Expect(
			output(0, "", "usage", "--to", "2001-02-03"),
		).To(HavePrefix("No model calls from 2001-02-01 to 2001-02-03"))
		Expect(output(2, "", "usage", "--from", "May")).To(ContainSubstring(`"from" must be a day`))
	})
})
