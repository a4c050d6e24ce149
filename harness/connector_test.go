package harness_test

import (
	"context"
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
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

	It("are cancelled with their turn", func(ctx context.Context) {
		block, entered := blockingTool("crm_wait")
		r.with(connector(&fakeConnector{tools: []plugin.Tool{block}})).
			withPermissions(config.Permissions{Allow: []string{"crm_wait"}}).start(ctx)
		done := r.startTurn(ctx, "call crm_wait")
		Eventually(entered).Should(Receive())

		Expect(r.Cancel(ctx, r.session)).To(Succeed())

		Expect(<-done).To(endWith(api.TurnCancelled, api.CodeCancelled))
		Expect(r.Close(ctx)).To(Succeed(), "a call that is still running makes Close fail")
	})

	It("come from a connection that has the parsed config", func(ctx context.Context) {
		type account struct {
			User string `json:"user"`
		}
		r.with(plugin.Connector("crm", "1",
			func(_ context.Context, _ plugin.Environment, c account) (plugin.ConnectorClient, error) {
				return &fakeConnector{tools: []plugin.Tool{echo("crm_" + c.User)}}, nil
			}))
		r.withEntries(config.PluginEntry{ID: "crm", Config: json.RawMessage(`{"user": "ann"}`)}).start(ctx)

		Expect(r.toolNames()).To(ContainElement("crm_ann"))
	})

	It("fail the setup when connecting fails", func(ctx context.Context) {
		r.with(plugin.Connector("crm", "1",
			func(context.Context, plugin.Environment, plugin.NoConfig) (plugin.ConnectorClient, error) {
				return nil, errWithSecret
			}))

		Expect(r.failToStart(ctx).Report.Plugins).
			To(ConsistOf(failedIn("crm", report.PhaseSetup, report.ReasonSetupFailed)))
	})

	It("can be given namespaced names that no two pairs share", func() {
		Expect(plugin.ToolName("crm", "send")).To(Equal("crm__send"))
		Expect(plugin.ToolName("a__b", "c")).NotTo(Equal(plugin.ToolName("a", "b__c")))
		Expect(plugin.ToolName("crm", "a.b")).NotTo(Equal(plugin.ToolName("crm", "a/b")))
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
