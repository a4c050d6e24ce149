package harness_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/plugin"
)

var _ = Describe("Chat Completions", func() {
	var r *rig
	BeforeEach(func() { r = newRig().withTools(echo("look", plugin.ReadOnly)) })

	conversation := func() (lines []string) {
		for _, message := range r.requests.last().Messages {
			lines = append(lines, string(message.Role)+": "+message.Text)
		}
		return lines
	}

	It("answers with the last reply and the usage of all steps, whatever the sampling", func(ctx context.Context) {
		answered := serve(r.start(ctx)).chat(ctx, `call look {"text": "here"}`,
			`"model": "any", "temperature": 2, "max_tokens": 1, "stop": ["here"], "tools": [], "n": 1, "seed": null`)

		Expect(chatContent(answered)).To(Equal("look:here"))
		whole := decode[chatReply](answered, http.StatusOK)
		Expect(whole).To(And(HaveField("Object", "chat.completion"), HaveField("Model", "any")))
		Expect(whole.Usage).To(MatchJSON(`{"prompt_tokens": 20, "completion_tokens": 10, "total_tokens": 30,
			"prompt_tokens_details": {"cached_tokens": 0}, "completion_tokens_details": {"reasoning_tokens": 0}}`))
	})

	It("takes the messages as the history of a session, and adds to the instructions", func(ctx context.Context) {
		r.options.Settings.Instructions = "Be careful."
		s := serve(r.start(ctx))

		answered := s.post(ctx, completions, `{"messages": [{"role": "system", "content": "Be brief."},
			{"role": "assistant", "content": "Welcome"}, {"role": "user", "content": "one"},
			{"role": "assistant", "content": null}, {"role": "user", "content": "two"},
			{"role": "assistant", "content": "a"}, {"role": "assistant", "content": "b"},
			{"role": "user", "content": [{"type": "text", "text": "three"}]},
			{"role": "developer", "content": "Be kind."}]}`)

		Expect(chatContent(answered)).To(Equal("you said three"))
		history := []string{
			"user: [The conversation begins.]", "assistant: Welcome", "user: one", "user: two", "assistant: a\n\nb",
			"user: three",
		}
		Expect(conversation()).To(Equal(history))
		Expect(r.requests.last().System).To(MatchRegexp(`(?s)Be careful\..*Be brief\.\n\nBe kind\.`))

		r.restart(ctx)
		r.session = answered.header.Get(chatSessionHeader)
		r.turn(ctx, "four")
		Expect(conversation()).To(Equal(append(history, "assistant: you said three", "user: four")))
		Expect(r.requests.last().System).NotTo(ContainSubstring("Be brief."))
		Expect(r.Turn(ctx, r.session, "given_3")).To(completeWith(Equal("a\n\nb")))
	})

	It("compacts a history that does not fit the model", func(ctx context.Context) {
		r.options.Settings.Model = "test/small"
		pair := fmt.Sprintf(`{"role": "user", "content": %q}, {"role": "assistant", "content": "ok"},`,
			strings.Repeat("word ", 200))
		body := `{"stream": true, "messages": [` + strings.Repeat(pair, 30) + `{"role": "user", "content": "last"}]}`

		Expect(streamedContent(serve(r.start(ctx)).post(ctx, completions, body))).To(Equal("you said last"))
		Expect(conversation()[0]).To(ContainSubstring("replaced by this summary"))
	})

	It("takes only the last message into the session that the header names", func(ctx context.Context) {
		s := serve(r.start(ctx))
		s.post(ctx, completions, chatBody("one"), chatSessionHeader, "mine")

		s.post(ctx, completions, `{"messages": [{"role": "user", "content": "ignored"},
			{"role": "user", "content": "two"}]}`, chatSessionHeader, "mine")

		Expect(conversation()).To(Equal([]string{"user: one", "assistant: you said one", "user: two"}))
		Expect(s.post(ctx, completions, chatBody("one"), chatSessionHeader, "a b")).
			To(beChatError(http.StatusBadRequest, "Code", "invalid_request"))
	})

	It("streams a role, the text, a reason, and the usage if it is asked for", func(ctx context.Context) {
		s := serve(r.start(ctx))

		answered := s.chat(ctx, "good day", chatStreamed, `"stream_options": {"include_usage": true}`)

		Expect(streamedContent(answered)).To(Equal("you said good day"))
		Expect(answered.body).To(HaveSuffix("\n\ndata: [DONE]\n\n"))
		chunks := chatChunks(answered)
		Expect(chunks[0].Choices[0].Delta.Role).To(Equal("assistant"))
		Expect(chunks[len(chunks)-2].Choices[0].FinishReason).To(Equal("stop"))
		Expect(answered.body).To(ContainSubstring(`"choices":[],"usage":{"prompt_tokens":10,`))
		Expect(s.chat(ctx, "good day", chatStreamed).body).NotTo(ContainSubstring("prompt_tokens"))
	})

	It("streams each message as a paragraph, also without deltas, and none of a subagent", func(ctx context.Context) {
		large := strings.Repeat("x", 100<<10)
		r.stream = func(_ context.Context, request plugin.ModelRequest, _ emitFunc) (plugin.Reply, error) {
			switch last := request.Messages[len(request.Messages)-1]; last.Text {
			case "go":
				task := plugin.ToolCall{Name: "task", Input: []byte(`{"prompt": "aside"}`)}
				return plugin.Reply{Text: "I will ask.", Calls: []plugin.ToolCall{task}}, nil
			case "aside":
				return plugin.Reply{Text: "of the subagent"}, nil
			default:
				return plugin.Reply{Text: large}, nil
			}
		}

		Expect(streamedContent(serve(r.start(ctx)).chat(ctx, "go", chatStreamed))).To(Equal("I will ask.\n\n" + large))
		Expect(r.requests.all()).To(HaveLen(3))
	})

	It("says in a stream where a reply broke off and began again", func(ctx context.Context) {
		r.stream = func(ctx context.Context, request plugin.ModelRequest, emit emitFunc) (plugin.Reply, error) {
			if len(r.requests.all()) > 1 {
				return scriptedModel(ctx, request, emit)
			}
			emit(plugin.Delta{Text: "you sa"})
			return plugin.Reply{}, &plugin.ModelError{Kind: plugin.ModelUnavailable, RetryAfter: 1}
		}

		Expect(streamedContent(serve(r.start(ctx)).chat(ctx, "hi", chatStreamed))).
			To(Equal("you sa\n\n[The reply broke off here, and begins again.]\n\nyou said hi"))
	})

	It("ends a stream that has begun with an error", func(ctx context.Context) {
		r.stream = func(_ context.Context, _ plugin.ModelRequest, emit emitFunc) (plugin.Reply, error) {
			emit(plugin.Delta{Text: "Well"})
			return plugin.Reply{}, errWithSecret
		}

		answered := serve(r.start(ctx)).chat(ctx, "hi", chatStreamed)

		Expect(streamedContent(answered)).To(Equal("Well"))
		chunks := chatChunks(answered)
		Expect(chunks[len(chunks)-1].Error).To(HaveField("Type", "server_error"))
		Expect(answered.body).NotTo(Or(ContainSubstring("[DONE]"), ContainSubstring(secret)))
	})

	DescribeTable("gives the reason for a short reply", func(ctx context.Context, stop plugin.StopReason, why string) {
		r.stream = func(context.Context, plugin.ModelRequest, emitFunc) (plugin.Reply, error) {
			return plugin.Reply{Text: "Well", Stop: stop}, nil
		}
		Expect(decode[chatReply](serve(r.start(ctx)).chat(ctx, "hi"), http.StatusOK).Choices).
			To(HaveExactElements(And(HaveField("FinishReason", why), HaveField("Message.Content", "Well"))))
	}, Entry("cut off", plugin.StopCutOff, "length"), Entry("refused", plugin.StopRefused, "content_filter"))

	DescribeTable("gives only the JSON that fits", func(ctx context.Context, format string) {
		r.stream = func(_ context.Context, request plugin.ModelRequest, emit emitFunc) (plugin.Reply, error) {
			text := "Let me see."
			if len(request.Messages) > 1 {
				text = "```json\n{\"ok\": true}\n```"
			}
			emit(plugin.Delta{Text: text})
			return plugin.Reply{Text: text}, nil
		}
		s := serve(r.start(ctx))

		Expect(chatContent(s.chat(ctx, "hi", `"response_format": `+format))).To(MatchJSON(`{"ok": true}`))
		Expect(streamedContent(s.chat(ctx, "hi", `"response_format": `+format, chatStreamed))).
			To(MatchJSON(`{"ok": true}`))
	},
		Entry("any object", `{"type": "json_object"}`),
		Entry("a schema", `{"type": "json_schema", "json_schema": {"schema": {"type": "object", "required": ["ok"]}}}`),
	)

	It("makes a question a tool error at once", func(ctx context.Context) {
		send, sent := countedTool("send")

		Expect(chatContent(serve(r.withTools(send).start(ctx)).chat(ctx, "call send"))).
			To(ContainSubstring("nobody attends this turn"))
		Expect(sent.Load()).To(BeZero())
	})

	DescribeTable("cancels the turn of a caller who goes away", func(ctx context.Context, field string) {
		block, entered := blockingTool("block")
		s := serve(r.withTools(block).start(ctx))
		leaving, leave := context.WithCancel(ctx)
		defer leave()
		go func() {
			select {
			case <-entered:
				leave()
			case <-leaving.Done():
			}
		}()
		body := strings.NewReader(chatBody("call block", field))
		request, err := http.NewRequestWithContext(leaving, http.MethodPost, s.URL+completions, body)
		Expect(err).NotTo(HaveOccurred())
		request.Header.Set("Authorization", "Bearer "+token)
		request.Header.Set(chatSessionHeader, r.session)

		Expect(s.Client().Do(request)).Error().To(MatchError(context.Canceled)) //nolint:bodyclose // There is none.

		Expect(ofType(r.events(ctx, 1), api.EventTurnEnded)[0].Turn).To(endWith(api.TurnCancelled, api.CodeCancelled))
	}, Entry("from a stream", chatStreamed), Entry("from a whole reply", `"stream": false`))

	DescribeTable(
		"refuses, and makes no session for",
		func(ctx context.Context, body, param string) {
			s := serve(r.start(ctx))

			Expect(s.post(ctx, completions, body)).To(beChatError(http.StatusBadRequest, "Param", param))
			Expect(s.post(ctx, completions, body, chatSessionHeader, "new").status).To(Equal(http.StatusBadRequest))
			Expect(r.Sessions(ctx, "")).To(HaveField("Items", HaveLen(1)))
		},
		Entry("what is no object", `[]`, ""),
		Entry("a wrong type", chatBody("hi", `"stream": "yes"`), "stream"),
		Entry("the client's tools", chatBody("hi", `"tools": [{"type": "function"}]`), "tools"),
		Entry("its functions", chatBody("hi", `"functions": [{"name": "f"}]`), "functions"),
		Entry("their results", `{"messages": [{"role": "tool", "content": "x"}]}`, "messages[0]"),
		Entry("two choices", chatBody("hi", `"n": 2`), "n"),
		Entry("no messages", `{}`, "messages"),
		Entry("an empty prompt", chatBody(" "), "messages"),
		Entry("a reply at the end", `{"messages": [{"role": "assistant", "content": "x"}]}`, "messages"),
		Entry(
			"too many messages",
			`{"messages": [`+strings.Repeat(
				`{"role": "user"},`,
				2000,
			)+`{"role": "user", "content": "x"}]}`,
			"messages",
		),
		Entry("an unknown role", `{"messages": [{"role": "pilot", "content": "x"}]}`, "messages[0].role"),
		Entry(
			"an image",
			`{"messages": [{"role": "user", "content": [{"type": "image_url"}]}]}`,
			"messages[0].content",
		),
		Entry("an unknown format", chatBody("hi", `"response_format": {"type": "xml"}`), "response_format"),
		Entry("a bad schema",
			chatBody("hi", `"response_format": {"type": "json_schema", "json_schema": {"schema": {"type": 1}}}`), ""),
	)

	It("refuses a large body, another method and another route in OpenAI's shape", func(ctx context.Context) {
		s := serve(r.start(ctx))

		Expect(s.chat(ctx, strings.Repeat("x", 1<<20+1))).
			To(beChatError(http.StatusRequestEntityTooLarge, "Code", "too_large"))
		countless := "[" + strings.Repeat("{},", 300_000) + "{}]"
		Expect(s.post(ctx, completions, `{"messages": [{"role": "user", "content": `+countless+`}]}`)).
			To(beChatError(http.StatusRequestEntityTooLarge, "Code", "too_large"))
		Expect(s.get(ctx, completions)).To(beChatError(http.StatusMethodNotAllowed, "Code", "method_not_allowed"))
		Expect(s.post(ctx, "/openai/v1/responses", "{}")).To(beChatError(http.StatusNotFound, "Code", "not_found"))
	})
})
