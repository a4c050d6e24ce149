package plugins_test

import (
	"context"
	"encoding/json"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins"
	"github.com/oharness/oharness-operator/test/fakemodel"
)

var _ = DescribeTableSubtree("A session with a strict provider", func(provider, moreConfig string) {
	var model *fakemodel.Server
	var optionsFor func(key string) harness.Options

	BeforeEach(func() {
		model = &fakemodel.Server{}
		url, dataDir := serve(model), GinkgoT().TempDir()
		optionsFor = func(key string) harness.Options {
			config := fmt.Sprintf(`{"baseURL": %q, "apiKey": %q%s}`, url, key, moreConfig)
			options := optionsWith(entry("model-"+provider, config), entry("demo-tool", ""), entry("files", ""))
			options.DataDir, options.Settings.Model = dataDir, provider+"/m"
			return options
		}
	})

	It("sends back all that the model needs", func(ctx context.Context) {
		a := start(ctx, optionsFor("first-key"))
		Expect(a.say(ctx, "Hi")).To(Equal("You said: Hi"))
		Expect(a.say(ctx, "/think\n"+`/call demo_echo {"text": "one"}`)).To(ContainSubstring("one"))
		Expect(a.say(ctx, "Bye")).To(Equal("You said: Bye"))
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
		shownName := map[string]string{"openai": "$top", "anthropic": "top_81bf98e4"}[provider]
		Expect(start(ctx, options).say(ctx, `/call query {"`+shownName+`": 3}`)).To(MatchJSON(`{"$top": 3}`))
		Expect(model.Refusals()).To(BeEmpty())
	})

	It("goes on after a call of a tool whose name no provider takes", func(ctx context.Context) {
		a := start(ctx, optionsFor("first-key"))
		Expect(a.say(ctx, "/think\n"+`/call "a.b c" {}`)).To(ContainSubstring("tool"))
		Expect(a.say(ctx, "Hi")).To(Equal("You said: Hi"))
		Expect(model.Refusals()).To(BeEmpty())
	})

	It("goes on after a prompt that the model refused", func(ctx context.Context) {
		a := start(ctx, optionsFor("first-key"))
		Expect(a.say(ctx, "Hi")).To(Equal("You said: Hi"))
		Expect(a.turn(ctx, "/refuse").Error).To(HaveOccurred())
		Expect(a.say(ctx, "Bye")).To(Equal("You said: Bye"))
	})

	It("goes on with a key that cannot read the earlier reasoning", func(ctx context.Context) {
		before := start(ctx, optionsFor("first-key"))
		Expect(before.say(ctx, "/think\n"+`/call demo_echo {"text": "one"}`)).To(ContainSubstring("one"))
		Expect(before.Close(ctx)).To(Succeed())

		after := agent{must(plugins.New(ctx, optionsFor("other-key"))), before.session}
		DeferCleanup(after.Close)
		Expect(after.say(ctx, "/think\n"+`/call demo_echo {"text": "two"}`)).To(ContainSubstring("two"))
		Expect(after.say(ctx, "Bye")).To(Equal("You said: Bye"))
		Expect(model.Refusals()).To(ConsistOf(MatchRegexp("signature|encrypted content")))
	})
},
	Entry("of Chat Completions", "openai", ""),
	Entry("of Responses", "openai", `, "api": "responses"`),
	Entry("of Messages", "anthropic", ""),
)
