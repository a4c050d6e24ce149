package plugins_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/client"
	"github.com/oharness/oharness-operator/plugins"
	"github.com/oharness/oharness-operator/test/fakemodel"
	. "github.com/oharness/oharness-operator/test/testbed"
)

const (
	gpt    = "openai/large"
	claude = "anthropic/large"
	echo   = `/call demo_echo {"text":"hi"}`
)

// failingModel is a strict model server that can be made to fail.
type failingModel struct {
	fakemodel.Server
	calls atomic.Int64
	// failure, if it is set, answers the calls after the first goodCalls.
	failure   atomic.Pointer[http.HandlerFunc]
	goodCalls atomic.Int64
}

func (m *failingModel) failAfter(calls int64, failure http.HandlerFunc) {
	m.goodCalls.Store(m.calls.Load() + calls)
	m.failure.Store(&failure)
}

func (m *failingModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	call := m.calls.Add(1)
	if failure := m.failure.Load(); failure != nil && call > m.goodCalls.Load() {
		(*failure)(w, r)
		return
	}
	m.Server.ServeHTTP(w, r)
}

func failWith(status int, code, retryAfter string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", retryAfter)
		w.WriteHeader(status)
		_, _ = fmt.Fprintf(w, `{"error": {"type": %q, "code": %[1]q, "message": "no"}}`, code)
	}
}

var _ = Describe("fallbackModels", func() {
	var servers map[string]*failingModel
	down := failWith(http.StatusServiceUnavailable, "overloaded_error", "600")

	optionsFor := func(openaiAPI, model string, fallbacks ...string) harness.Options {
		servers = map[string]*failingModel{gpt: {}, claude: {}}
		DeferCleanup(func() {
			Expect(servers[gpt].Refusals()).To(BeEmpty())
			Expect(servers[claude].Refusals()).To(BeEmpty())
		})
		options := OptionsWith(
			PluginEntry("demo-tool", ""),
			PluginEntry("model-openai", fmt.Sprintf(`{"baseURL": %q, "apiKey": "one", "api": %q,
				"models": [{"id": "large"}, {"id": "small", "contextWindow": 6000}]}`, Serve(servers[gpt]), openaiAPI)),
			PluginEntry("model-anthropic", fmt.Sprintf(`{"baseURL": %q, "apiKey": "two",
				"models": [{"id": "large", "thinkingBudget": 1024}]}`, Serve(servers[claude]))),
		)
		options.Settings.Model = model
		options.Settings.FallbackModels = fallbacks
		return options
	}
	start := func(ctx context.Context, model string, fallbacks ...string) Agent {
		return StartAgent(ctx, optionsFor("chat", model, fallbacks...))
	}
	stream := func(ctx context.Context, a Agent, text string) (events []api.Event) {
		c := client.Client{URL: Serve(a.Handler(harness.HandlerOptions{}))}
		for event, err := range c.Stream(ctx, a.SessionID, api.TurnRequest{Text: text}) {
			Expect(err).NotTo(HaveOccurred())
			events = append(events, event)
		}
		return events
	}
	modelsOf := func(events []api.Event, kind api.EventType) (models []string) {
		for _, event := range events {
			if event.Type == kind {
				models = append(models, event.Model)
			}
		}
		return models
	}
	completeOn := func(model string) OmegaMatcher {
		return And(HaveField("State", api.TurnCompleted), HaveField("Model", model))
	}

	DescribeTable("finish a turn whose model dies between calls with reasoning, and hand the conversation back",
		func(ctx context.Context, openaiAPI, first, second string) {
			a := StartAgent(ctx, optionsFor(openaiAPI, first, second))
			script := strings.Join([]string{"/think", echo, echo}, "\n")
			servers[first].failAfter(1, down)
			events := stream(ctx, a, script)
			Expect(modelsOf(events, api.EventMessage)).To(Equal([]string{first, second, second}))
			Expect(*events[len(events)-1].Turn).To(completeOn(second))
			Expect(servers[first].calls.Load()).To(BeEquivalentTo(2))

			servers[first].failure.Store(nil)
			servers[second].failAfter(1, down)
			Expect(modelsOf(stream(ctx, a, script), api.EventMessage)).To(Equal([]string{second, first, first}))
			Expect(servers[claude].Requests()).To(ContainElement(ContainSubstring("budget_tokens")))
		},
		Entry(nil, "chat", gpt, claude), Entry(nil, "chat", claude, gpt),
		Entry(nil, "responses", gpt, claude), Entry(nil, "responses", claude, gpt),
	)

	DescribeTable("take over at once", func(ctx context.Context, status int, code string) {
		a := start(ctx, gpt, claude)
		servers[gpt].failAfter(0, failWith(status, code, "100"))
		Expect(a.RunTurn(ctx, "Hello")).To(completeOn(claude))
		Expect(a.RunTurn(ctx, "Hello")).To(completeOn(claude))
		Expect(servers[gpt].calls.Load()).To(BeEquivalentTo(1))
	},
		Entry(nil, 500, "server_error"), Entry(nil, 429, "rate_limit_exceeded"), Entry(nil, 429, "insufficient_quota"),
	)

	It("are not asked for what the model or its provider refuses", func(ctx context.Context) {
		a := start(ctx, gpt, claude)
		Expect(a.RunTurn(ctx, "/refuse").Error).To(HaveField("Code", api.CodeReplyRefused))
		servers[gpt].failAfter(0, failWith(400, "content_policy_violation", ""))
		Expect(a.RunTurn(ctx, "Hello").Error.Code).To(BeEquivalentTo("model_rejected"))
		Expect(servers[claude].calls.Load()).To(BeZero())
	})

	It("void the deltas of a reply that broke off", func(ctx context.Context) {
		a := start(ctx, gpt, claude)
		servers[gpt].failAfter(0, EventStream(`{"choices":[{"delta":{"content":"Half a"}}]}`))
		var shown string
		for _, event := range stream(ctx, a, "/say Whole") {
			switch event.Type {
			case api.EventRetry:
				Expect(event.Text).To(And(HavePrefix(gpt), HaveSuffix(claude)))
				shown = ""
			case api.EventDelta:
				shown += event.Text
			default:
			}
		}
		Expect(shown).To(Equal("Whole"))
	})

	It("serve a subagent of a session that chose its own model", func(ctx context.Context) {
		a := start(ctx, "demo/scripted", claude)
		Must(a.UpdateSession(ctx, a.SessionID, api.SessionSettings{Model: new(gpt)}))
		servers[gpt].failAfter(1, down)
		events := stream(ctx, a, `/call task {"prompt":"Hello"}`)
		Expect(modelsOf(events, api.EventMessage)).To(Equal([]string{gpt, claude, claude}))
	})

	It("compact the conversation for a smaller window", func(ctx context.Context) {
		a := start(ctx, claude, "openai/small")
		for range 4 {
			a.Say(ctx, "/say Noted\n"+strings.Repeat("word ", 1200))
		}
		servers[claude].failAfter(0, down)
		events := stream(ctx, a, "Hello")
		Expect(modelsOf(events, api.EventCompacted)).To(Equal([]string{"openai/small"}))
		Expect(*events[len(events)-1].Turn).To(completeOn("openai/small"))
		for _, request := range servers[gpt].Requests() {
			Expect(len(request) / 4).To(BeNumerically("<", 6000))
		}
	})

	It("let one call find out whether the model is back", func(ctx context.Context) {
		a := start(ctx, gpt, claude)
		servers[gpt].failAfter(0, failWith(503, "overloaded", "1"))
		Expect(a.RunTurn(ctx, "Hello")).To(completeOn(claude))
		probing, release := make(chan struct{}, 1), make(chan struct{})
		servers[gpt].failAfter(0, func(w http.ResponseWriter, r *http.Request) {
			reply := httptest.NewRecorder()
			servers[gpt].Server.ServeHTTP(reply, r)
			probing <- struct{}{}
			select {
			case <-release:
			case <-r.Context().Done():
			}
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = io.Copy(w, reply.Body)
		})
		var sessions []string
		Eventually(func() chan struct{} {
			session := Must(a.CreateSession(ctx, api.SessionSettings{}))
			Must(a.Submit(ctx, session.ID, "t", api.TurnRequest{Text: "Hello"}))
			sessions = append(sessions, session.ID)
			return probing
		}).WithPolling(300 * time.Millisecond).Should(Receive())
		for range 3 {
			Expect(a.RunTurn(ctx, "Hello")).To(completeOn(claude))
		}
		Expect(servers[gpt].calls.Load()).To(BeEquivalentTo(2))

		servers[gpt].failure.Store(nil)
		close(release)
		for _, session := range sessions {
			Must(a.WaitTurn(ctx, session, "t"))
		}
		Expect(a.RunTurn(ctx, "Hello")).To(completeOn(gpt))
	})

	It("wait when all have failed, say for how long, and name each fault in the end", func(ctx context.Context) {
		a := start(ctx, gpt, claude)
		servers[claude].failAfter(0, failWith(401, "authentication_error", ""))
		servers[gpt].failAfter(0, func(w http.ResponseWriter, r *http.Request) {
			servers[gpt].failAfter(0, down)
			failWith(503, "overloaded", "1")(w, r)
		})
		events := stream(ctx, a, "Hello")
		Expect(events).To(ContainElement(HaveField("WaitMS", int64(1000))))
		turn := events[len(events)-1].Turn
		Expect(turn.Error.Code).To(BeEquivalentTo("model_unavailable"))
		Expect(turn.Error.Message).To(And(ContainSubstring(gpt), ContainSubstring(claude)))
		Expect(turn.Timing.RetryMS).To(BeNumerically(">=", 1000))
		Expect(turn.Timing.ModelMS).To(BeZero())
	})

	It("must exist", func(ctx context.Context) {
		_, err := plugins.New(ctx, optionsFor("chat", gpt, claude, "nobody/large"))
		Expect(err).To(MatchError(ContainSubstring(`fallback model "nobody/large"`)))
	})
})
