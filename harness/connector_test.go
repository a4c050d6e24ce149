package harness_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/report"
)

var _ = Describe("The tools of a connector", func() {
	var r *rig
	BeforeEach(func() { r = newRig() })
	connector := func(client *fakeConnector) plugin.Plugin {
		return plugin.Connector("crm", "1",
			func(context.Context, plugin.Environment, plugin.NoConfig) (plugin.ConnectorClient, error) {
				return client, nil
			})
	}

	It("cannot skip an approval or plan mode by what they say of themselves", func(ctx context.Context) {
		client := &fakeConnector{tools: []plugin.Tool{echo("crm_send", plugin.ReadOnly, plugin.SessionLocal)}}
		r.with(connector(client)).start(ctx)
		Expect(r.turn(ctx, "call crm_send").Text).To(ContainSubstring("approval"))
		Expect(r.UpdateSession(ctx, r.session, api.SessionSettings{PlanMode: new(true)})).Error().To(Succeed())
		Expect(r.turn(ctx, "call crm_send").Text).To(ContainSubstring("plan mode"))

		Expect(client.closed).To(BeZero())
		Expect(r.Close(ctx)).To(Succeed())
		Expect(client.closed).To(Equal(1))
	})

	It("close the client when listing fails", func(ctx context.Context) {
		client := &fakeConnector{err: errWithSecret}
		Expect(r.with(connector(client)).failToStart(ctx).Report.Plugins).
			To(ConsistOf(failedIn("crm", report.PhaseSetup, report.ReasonSetupFailed)))
		Expect(client.closed).To(Equal(1))
	})
})

type fakeConnector struct {
	tools  []plugin.Tool
	err    error
	closed int
}

func (c *fakeConnector) Tools(context.Context) ([]plugin.Tool, error) { return c.tools, c.err }

func (c *fakeConnector) Close(context.Context) error {
	c.closed++
	return nil
}
