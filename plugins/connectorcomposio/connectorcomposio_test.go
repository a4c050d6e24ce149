package connectorcomposio_test

import (
	"context"
	"net/http"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/plugin/plugintest"
	"github.com/oharness/oharness-operator/plugins"
	"github.com/oharness/oharness-operator/plugins/connectorcomposio"
	"github.com/oharness/oharness-operator/test/cloudsite"
	"github.com/oharness/oharness-operator/test/fakecomposio"
	. "github.com/oharness/oharness-operator/test/testbed"
)

func TestConnectorComposio(t *testing.T) { RunSuite(t, "connector-composio") }

var _ = Describe("connector-composio", func() {
	var s *Site
	BeforeEach(func() {
		s = StartSite()
		s.Connect("ann", "slack")
		GinkgoT().Setenv("COMPOSIO_API_KEY", cloudsite.Key)
		GinkgoT().Setenv("COMPOSIO_BASE_URL", s.ComposioURL)
		GinkgoT().Setenv("KUBERNETES_SERVICE_HOST", "")
	})

	It("offers connected apps' tools with the environment's key, but not in a pod", func(ctx context.Context) {
		plugintest.Check(GinkgoT(), connectorcomposio.Plugin(), `{"userId": "ann"}`)
		options := OptionsWith(PluginEntry("connector-composio", `{"userId": "ann"}`))
		a := StartAgent(ctx, options)
		Expect(a.ToolNames("connector-composio")).To(ConsistOf("composio__SLACK_SEND_MESSAGE"))
		Expect(a.Say(ctx, `/call composio__SLACK_SEND_MESSAGE {"text": "hi"}`)).To(Equal(`{"execution":1}`))
		Expect(a.Say(ctx, `/call composio__SLACK_SEND_MESSAGE {"text": "fail"}`)).
			To(And(ContainSubstring("invalid_grant"), Not(ContainSubstring(cloudsite.Key))))

		GinkgoT().Setenv("KUBERNETES_SERVICE_HOST", "10.0.0.1")
		Expect(plugins.New(ctx, options)).Error().To(MatchError(ContainSubstring("ConfigInvalid")))
	})

	It("has each caller of a team connect and use an account of their own", func(ctx context.Context) {
		const send = `/call composio__SLACK_SEND_MESSAGE {"text": "hi"}` + "\n"
		team := StartTeam(ctx, OptionsWith(PluginEntry("connector-composio", `{"userId": "ann"}`)))
		bob := team.Member("bob")
		question, done := bob.RunUntilQuestion(ctx, send)
		failed := Must(bob.Answer(ctx, question.ID, api.ActionConnect)).URL
		s.Change(func(state *fakecomposio.State) { state.Accounts[1].Status = "FAILED" })
		link := Must(bob.Answer(ctx, question.ID, api.ActionConnect)).URL
		Expect(link).NotTo(Equal(failed))
		Expect(Must(bob.Answer(ctx, question.ID, api.ActionConnect)).URL).To(Equal(link))
		consent := Must(http.DefaultClient.Do(Must(http.NewRequestWithContext(ctx, http.MethodPost, link, nil))))
		Expect(consent.Body.Close()).To(Succeed())
		Expect((<-done).Text).To(HavePrefix("Nothing was executed"))

		Expect(bob.Say(ctx, send)).To(Equal(`{"execution":1}`))
		Expect(team.Member("ann").Say(ctx, send)).To(ContainSubstring("slack is not connected"))
		Expect(team.TokenHolder().Say(ctx, send)).To(Equal(`{"execution":2}`))
		Expect(s.State().Executions).To(HaveExactElements(
			HaveField("User", wire.PersonUser("ann", "key:bob")), HaveField("User", "ann")))
	})
})
