package harness_test

import (
	"context"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/test/dashboard"
)

var _ = Describe("The dashboard of agents", func() {
	It("names only metrics and labels that a harness serves", func(ctx context.Context) {
		send, _ := countedTool("send")
		r := newRig().withPrices(monthly(0.01)).withTools(send).withAudit().start(ctx)
		r.allow(ctx, r.submitUntilAsked(ctx, "t", "call send"))
		Expect(r.wait(ctx, "t")).To(beOverBudget())

		served := map[string][]string{}
		label := regexp.MustCompile(`(\w+)="`)
		for _, sample := range regexp.MustCompile(`(?m)^(oharness_\w+)(.*)`).FindAllStringSubmatch(r.metrics(ctx), -1) {
			var labels []string
			for _, found := range label.FindAllStringSubmatch(sample[2], -1) {
				labels = append(labels, found[1])
			}
			served[sample[1]] = labels
		}
		dashboard.ExpectKnownNames(dashboard.Queries("../config/grafana/agents.json"), served)
	})
})
