package demo_test

import (
	"context"
	"log/slog"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/oharness/oharness-operator/harness/config"
	. "github.com/oharness/oharness-operator/test/testbed"
)

func TestDemo(t *testing.T) { RunSuite(t, "Demo plugins") }

var _ = Describe("The demo plugins", func() {
	It("run a turn with an audited tool call, and ask before the connector posts", func(ctx context.Context) {
		logs := gbytes.NewBuffer()
		options := OptionsWith(PluginEntry("demo-tool", ""), PluginEntry("demo-audit", ""),
			PluginEntry("demo-connector", ""))
		options.Logger = slog.New(slog.NewTextHandler(logs, nil))
		options.Settings.Permissions.Mode = config.ModeDefault
		a := StartAgent(ctx, options)
		Expect(a.Say(ctx, "Hi there")).To(Equal("The demo tool returned: Hi there"))
		Eventually(logs).Should(gbytes.Say(`plugin=demo-audit type=tool_execution tool=demo_echo`))
		Expect(a.Say(ctx, `/call demo_connector_post {"channel": "ops", "text": "hi"}`)).
			To(ContainSubstring("needs a person's approval"))
	})

	It("post to the mock connector once that is allowed", func(ctx context.Context) {
		a := StartAgent(ctx, OptionsWith(PluginEntry("demo-connector", "")))
		Expect(a.Say(ctx, `/call demo_connector_post {"channel": "ops", "text": "hi"}`)).
			To(Equal("Posted message 1 to ops."))
	})

	It("count each caller's posts apart, and log who made them", func(ctx context.Context) {
		logs := gbytes.NewBuffer()
		options := OptionsWith(PluginEntry("demo-audit", ""), PluginEntry("demo-connector", ""))
		options.Logger = slog.New(slog.NewTextHandler(logs, nil))
		team := StartTeam(ctx, options)
		for _, name := range []string{"ann", "bob"} {
			Expect(team.Member(name).Say(ctx, `/call demo_connector_post {"channel": "ops", "text": "hi"}`)).
				To(Equal("Posted message 1 to ops."))
			Eventually(logs).Should(gbytes.Say(`outcome=ok caller=key:%[1]s owner=key:%[1]s session=\w`, name))
		}
	})
})
