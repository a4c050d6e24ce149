package providers_test

import (
	"context"
	"encoding/json"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins"
	"github.com/oharness/oharness-operator/test/fakemodel"
	. "github.com/oharness/oharness-operator/test/testbed"
)

var _ = DescribeTableSubtree("A session with a strict provider", func(provider, moreConfig string) {
	var model *fakemodel.Server
	var optionsFor func(key string) harness.Options

	BeforeEach(func() {
		model = &fakemodel.Server{}
		url := Serve(model)
		dataDir := GinkgoT().TempDir()
		optionsFor = func(key string) harness.Options {
			config := fmt.Sprintf(`{"baseURL": %q, "apiKey": %q%s}`, url, key, moreConfig)
			options := OptionsWith(
				PluginEntry("model-"+provider, config), PluginEntry("demo-tool", ""), PluginEntry("files", ""))
			options.DataDir = dataDir
			options.Settings.Model = provider + "/m"
			return options
		}
	})

	It("sends back all that the model needs", func(ctx context.Context) {
		a := StartAgent(ctx, optionsFor("first-key"))
		Expect(a.Say(ctx, "Hi")).To(Equal("You said: Hi"))
		Expect(a.Say(ctx, "/think\n"+`/call demo_echo {"text": "one"}`)).To(ContainSubstring("one"))
		Expect(a.Say(ctx, "Bye")).To(Equal("You said: Bye"))
		Expect(model.Refusals()).To(BeEmpty())
	})

	It("asks for JSON, and has it mended", func(ctx context.Context) {
		a := StartAgent(ctx, optionsFor("first-key"))
		request := api.TurnRequest{Text: "/think\n" + `{"a": 1}`, OutputSchema: `{"required": ["b"]}`}
		Expect(a.Run(ctx, a.SessionID, request)).To(HaveField("Error.Code", api.CodeInvalidOutput))
		request.Text = "/think\n" + `{"b": 1}`
		Expect(a.Run(ctx, a.SessionID, request)).To(HaveField("Output", api.JSON(`{"b":1}`)))
		Expect(model.Refusals()).To(BeEmpty())
	})

	It("runs a tool whose schema the provider would refuse", func(ctx context.Context) {
		options := optionsFor("first-key")
		options.Tools = []plugin.Tool{{
			Name: "query", Description: "Return the input",
			InputSchema: json.RawMessage(`{"type": "object", "required": ["$top"],
				"properties": {"$top": {"type": "integer"}, "tags": {"type": "array"}, "any": true}}`),
			Execute: func(_ context.Context, call plugin.Call) (plugin.Result, error) {
				return plugin.Result{Text: string(call.Input)}, nil
			},
		}}
		offeredName := map[string]string{"openai": "$top", "anthropic": "top_81bf98e4"}[provider]
		Expect(StartAgent(ctx, options).Say(ctx, `/call query {"`+offeredName+`": 3}`)).To(MatchJSON(`{"$top": 3}`))
		Expect(model.Refusals()).To(BeEmpty())
	})

	It("goes on after a call of a tool whose name no provider takes", func(ctx context.Context) {
		a := StartAgent(ctx, optionsFor("first-key"))
		Expect(a.Say(ctx, "/think\n"+`/call "a.b c" {}`)).To(ContainSubstring("tool"))
		Expect(a.Say(ctx, "Hi")).To(Equal("You said: Hi"))
		Expect(model.Refusals()).To(BeEmpty())
	})

	It("goes on after a prompt that the model refused", func(ctx context.Context) {
		a := StartAgent(ctx, optionsFor("first-key"))
		Expect(a.Say(ctx, "Hi")).To(Equal("You said: Hi"))
		Expect(a.RunTurn(ctx, "/refuse").Error).To(HaveOccurred())
		Expect(a.Say(ctx, "Bye")).To(Equal("You said: Bye"))
	})

	It("goes on with a key that cannot read the earlier reasoning", func(ctx context.Context) {
		before := StartAgent(ctx, optionsFor("first-key"))
		Expect(before.Say(ctx, "/think\n"+`/call demo_echo {"text": "one"}`)).To(ContainSubstring("one"))
		Expect(before.Close(ctx)).To(Succeed())

		after := Agent{Harness: Must(plugins.New(ctx, optionsFor("other-key"))), SessionID: before.SessionID}
		DeferCleanup(after.Close)
		Expect(after.Say(ctx, "/think\n"+`/call demo_echo {"text": "two"}`)).To(ContainSubstring("two"))
		Expect(after.Say(ctx, "Bye")).To(Equal("You said: Bye"))
		Expect(model.Refusals()).To(ConsistOf(MatchRegexp("signature|encrypted content")))
	})
},
	Entry("of Chat Completions", "openai", ""),
	Entry("of Responses", "openai", `, "api": "responses"`),
	Entry("of Messages", "anthropic", ""),
)
