package providers_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/plugin/plugintest"
	"github.com/oharness/oharness-operator/test/fakemodel"
	. "github.com/oharness/oharness-operator/test/testbed"
)

func (f wireFormat) configure(config string) error {
	_, err := f.plugin().Configure(json.RawMessage(config), slog.New(slog.DiscardHandler))
	return err
}

var _ = Describe("The providers of one plugin", func() {
	DescribeTable("are", func(f wireFormat, config string, wanted ...string) {
		var ids []string
		for _, p := range plugintest.Start(GinkgoT(), f.plugin(), config, plugin.Environment{}).ModelProviders {
			ids = append(ids, p.ID)
		}
		Expect(ids).To(Equal(wanted))
	},
		Entry("the vendor without a config", chat, "", "openai"),
		Entry("only those that are named", chat, `{"providers": {"b": {}, "a": {}}}`, "a", "b"),
		Entry("also the top level", messages, `{"apiKey": "k", "providers": {"eu": {}}}`, "anthropic", "eu"),
	)

	It("each have their own server, API, key and prices", func(ctx context.Context) {
		first := &RequestRecorder{Handler: &fakemodel.Server{}}
		second := &RequestRecorder{Handler: &fakemodel.Server{}}
		running := plugintest.Start(GinkgoT(), chat.plugin(), fmt.Sprintf(`{"providers": {
			"a": {"baseURL": %q, "models": [{"id": "m", "price": {"input": 1.5, "output": 6}}]},
			"b": {"baseURL": %q, "api": "responses", "apiKey": "key-b"}}}`,
			Serve(first), Serve(second)), plugin.Environment{})
		for _, p := range running.ModelProviders {
			Must((&Model{ModelProvider: p}).Call(ctx, Prompt("Hi")))
		}
		Expect(first.URI).To(Equal(chat.path))
		Expect(second.URI).To(Equal(responses.path))
		Expect(running.AuthProviders).To(ConsistOf(HaveField("Provider", "b")))
		Expect(running.ModelProviders[0].Models[0].Price).To(Equal(&plugin.Price{Input: 1.5, Output: 6}))
	})
})

var _ = Describe("The options of a model", func() {
	DescribeTable("are sent for it alone", func(ctx context.Context, f wireFormat, options, wanted string) {
		sent := &RequestRecorder{Handler: &fakemodel.Server{}}
		model := StartModel(f.plugin(), fmt.Sprintf(`{"baseURL": %q%s, "headers": {"x-team": "a\n", "X-Tier": "all"},
			"models": [{"id": "m", "reasoningEffort": "high", "maxOutputTokens": 4000, %s
				"headers": {"x-tier": "own"}, "body": {"metadata": {"user_id": "u"}}}]}`,
			Serve(sent), f.config, options))
		var fields map[string]any
		Expect(json.Unmarshal([]byte(wanted), &fields)).To(Succeed())
		fields["metadata"] = map[string]any{"user_id": "u"}

		request := Prompt("Hi")
		Must(model.Call(ctx, request))
		var body map[string]any
		Expect(json.Unmarshal([]byte(sent.Body), &body)).To(Succeed())
		for name, value := range fields {
			Expect(body).To(HaveKeyWithValue(name, value))
		}
		Expect(sent.Header.Get("X-Team")).To(Equal("a"))
		Expect(sent.Header.Values("X-Tier")).To(ConsistOf("own"))

		request.Model = "other"
		Must(model.Call(ctx, request))
		Expect(sent.Body).NotTo(MatchRegexp("high|4000|metadata"))
		Expect(sent.Header.Values("X-Tier")).To(ConsistOf("all"))
	},
		Entry("in chat", chat, "", `{"reasoning_effort": "high", "max_completion_tokens": 4000}`),
		Entry("in responses", responses, "", `{"reasoning": {"effort": "high"}, "max_output_tokens": 4000}`),
		Entry("in messages", messages, `"thinkingBudget": 2000,`, `{"output_config": {"effort": "high"},
			"max_tokens": 4000, "thinking": {"type": "enabled", "budget_tokens": 2000}}`),
	)

	DescribeTable("are not repeated in an error", func(ctx context.Context, fields string) {
		url := Serve(response{status: http.StatusBadRequest, body: `{"error": {"message": "no ` + Marker + `"}}`})
		model := StartModel(chat.plugin(), fmt.Sprintf(`{"baseURL": %q, `+fields+`}`, url, Marker))
		Expect(model.Call(ctx, Prompt("Hi"))).Error().To(
			MatchError("the model provider rejected the request (HTTP 400)"))
	},
		Entry("a provider's header", `"headers": {"a": %q}`),
		Entry("a model's header", `"models": [{"id": "m", "headers": {"a": %q}}]`),
		Entry("a field of the body", `"models": [{"id": "m", "body": {"a": [{"b": %q}]}}]`),
	)

	DescribeTable("are refused", func(f wireFormat, options, wanted string) {
		Expect(f.configure(`{"providers": {"p": {"models": [{"id": "m", ` + options + `}]}}}`)).To(
			MatchError(HavePrefix("providers.p.models[0]." + wanted)))
	},
		EntryDescription("%[2]s"),
		Entry(nil, chat, `"price": {"input": 1, "output": 1, "cacheRead": -1}`, "price must have numbers from 0"),
		Entry(nil, chat, `"maxOutputTokens": -1`, "maxOutputTokens must not be negative"),
		Entry(nil, chat, `"reasoningEffort": "hard"`, "reasoningEffort must be one of"),
		Entry(nil, chat, `"thinkingBudget": 2000`, "thinkingBudget is not in this API"),
		Entry(nil, chat, `"body": {"Stream": false}`, "body cannot set stream"),
		Entry(nil, chat, `"reasoningEffort": "low", "body": {"reasoning": {}}`, "body cannot set reasoning, since"),
		Entry(nil, chat, `"headers": {"Content-Type": "a"}`, "headers cannot replace content-type"),
		Entry(nil, chat, `"headers": {"a b": "c"}`, "headers need a valid name"),
		Entry(nil, chat, `"headers": {"a": "b\nc: d"}`, "headers need values of one line"),
		Entry(nil, messages, `"thinkingBudget": 16000`, "thinkingBudget must be at least 1024, and less"),
		Entry(nil, messages, `"body": {"max_tokens": 1}`, "body cannot set max_tokens"),
	)
})

var _ = DescribeTable("A provider's id is refused", func(config, wanted string) {
	Expect(chat.configure(config)).To(MatchError(HavePrefix(wanted)))
},
	Entry("with a slash", `{"providers": {"a/b": {}}}`, "providers need ids"),
	Entry("if the top level has it", `{"apiKey": "k", "providers": {"openai": {}}}`, "providers.openai is also set"),
)
