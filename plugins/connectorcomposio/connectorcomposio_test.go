package connectorcomposio_test

import (
	"context"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/plugin/plugintest"
	"github.com/oharness/oharness-operator/plugins"
	"github.com/oharness/oharness-operator/plugins/connectorcomposio"
	"github.com/oharness/oharness-operator/test/cloudsite"
	. "github.com/oharness/oharness-operator/test/testbed"
)

func TestConnectorComposio(t *testing.T) { RunSuite(t, "connector-composio") }

var _ = Describe("connector-composio", func() {
	It("offers connected apps' tools with the environment's key, but not in a pod", func(ctx context.Context) {
		s := StartSite()
		s.Connect("ann", "slack")
		GinkgoT().Setenv("COMPOSIO_API_KEY", cloudsite.Key)
		GinkgoT().Setenv("COMPOSIO_BASE_URL", s.ComposioURL)
		GinkgoT().Setenv("KUBERNETES_SERVICE_HOST", "")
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
})
