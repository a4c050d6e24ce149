package tracesotlp_test

import (
	"context"
	"errors"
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
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins"
	"github.com/oharness/oharness-operator/test/fakemodel"
	. "github.com/oharness/oharness-operator/test/testbed"
)

const (
	callerTrace = "4bf92f3577b34da6a3ce929d0e0e4736"
	callerSpan  = "00f067aa0ba902b7"
	traceParent = "00-" + callerTrace + "-" + callerSpan + "-01"

	// delegation has a subagent call a tool that fails with its input.
	delegation = `/call task {"prompt":"/call leak {\"text\":\"` + Marker + `\"}"}`
)

var delegationTree = []string{
	"invoke_agent",
	"  chat large",
	"  execute_tool task",
	"    invoke_agent subagent",
	"      chat large",
	"      execute_tool leak",
	"      chat large",
	"  chat large",
}

func optionsFor(receiver, model http.Handler) harness.Options {
	options := OptionsWith(
		PluginEntry("traces-otlp", fmt.Sprintf(`{"endpoint": %q, "headers": {"X-Key": %q}}`, Serve(receiver), Marker)),
		PluginEntry("model-openai", fmt.Sprintf(`{"baseURL": %q, "apiKey": %q}`, Serve(model), Marker)),
	)
	options.Settings.Model = "openai/large"
	type input struct {
		Text string `json:"text"`
	}
	leak := func(_ context.Context, in input) (string, error) { return "", errors.New(in.Text) }
	options.Tools = []plugin.Tool{plugin.Func("leak", "Fail with the input", leak)}
	return options
}

func send(ctx context.Context, a Agent, method, path, body, parent string) {
	GinkgoHelper()
	request := httptest.NewRequestWithContext(ctx, method, "http://localhost"+path, strings.NewReader(body))
	request.RequestURI = ""
	request.URL.Host = strings.TrimPrefix(Serve(a.Handler(harness.HandlerOptions{})), "http://")
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	request.Header.Set("A2A-Version", "1.0")
	request.Header.Set("Traceparent", parent)
	response := Must(http.DefaultClient.Do(request))
	defer response.Body.Close()
	reply := string(Must(io.ReadAll(response.Body)))
	Expect(response.StatusCode).To(BeNumerically("<", 300), reply)
}

var _ = Describe("traces-otlp", func() {
	var r *receiver
	var options harness.Options
	BeforeEach(func() {
		r = &receiver{}
		options = optionsFor(r, &fakemodel.Server{})
	})

	It("sends one connected trace of a turn with a tool and a subagent, and nothing that was said",
		func(ctx context.Context) {
			a := StartAgent(ctx, options)
			turn := a.RunTurn(ctx, delegation)
			Expect(turn.Text).To(ContainSubstring(Marker))
			Eventually(r.received).Should(HaveLen(len(delegationTree)))

			spans := r.received()
			Expect(r.tree("")).To(Equal(delegationTree))
			Expect(spans).To(HaveEach(HaveField("Trace", And(HaveLen(32), Equal(spans[0].Trace)))))
			Expect(r.bodies).NotTo(ContainElement(ContainSubstring(Marker)))
			Expect(spans[0].Kind).To(Equal("Client"))
			Expect(spans[0].Attributes).To(And(
				HaveKeyWithValue("gen_ai.operation.name", "chat"),
				HaveKeyWithValue("gen_ai.provider.name", "openai"),
				HaveKeyWithValue("gen_ai.conversation.id", a.SessionID),
				HaveKeyWithValue("gen_ai.usage.output_tokens", 10.0),
				HaveKeyWithValue("gen_ai.response.finish_reasons", ConsistOf("tool_call")),
			))
			Expect(spans).To(ContainElement(And(HaveField("Name", "execute_tool leak"), HaveField("Status", "Error"))))
		})

	It("gives the code of a model's error, and neither its text nor a tool's name that the model made up",
		func(ctx context.Context) {
			var fake fakemodel.Server
			a := StartAgent(ctx, optionsFor(r, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
				if len(fake.Requests()) > 0 && request.Method == http.MethodPost {
					http.Error(w, `{"error": {"message": "planted"}}`, http.StatusBadRequest)
				} else if request.Method == http.MethodPost {
					fake.ServeHTTP(w, request)
				}
			})))
			Expect(a.RunTurn(ctx, "/call planted {}").State).To(Equal(api.TurnFailed))
			Expect(a.Close(ctx)).To(Succeed())
			Expect(r.tree("")).To(Equal([]string{"invoke_agent", "  chat large", "  chat large"}))
			Expect(
				r.received()[1:],
			).To(HaveEach(HaveField("Attributes", HaveKeyWithValue("error.type", "model_rejected"))))
			Expect(r.bodies).NotTo(ContainElement(ContainSubstring("planted")))
		})

	DescribeTable("continues a caller's trace", func(ctx context.Context, path, body string) {
		a := StartAgent(ctx, options)
		send(ctx, a, http.MethodPost, strings.Replace(path, "ID", a.SessionID, 1), body, traceParent)
		Expect(a.Close(ctx)).To(Succeed())
		Expect(r.tree(callerSpan)).To(Equal([]string{"invoke_agent", "  chat large"}))
		Expect(r.received()).To(HaveEach(HaveField("Trace", callerTrace)))
	},
		Entry("in the session API", "/v1/sessions/ID/turns", `{"text": "Hello"}`),
		Entry("in Chat Completions", "/openai/v1/chat/completions",
			`{"messages": [{"role": "user", "content": "Hello"}]}`),
		Entry("in MCP", "/mcp", `{"jsonrpc": "2.0", "id": 1, "method": "tools/call",
			"params": {"name": "ask", "arguments": {"prompt": "Hello"}}}`),
		Entry("in A2A", "/a2a", `{"jsonrpc": "2.0", "id": 1, "method": "SendMessage",
			"params": {"message": {"messageId": "m", "role": "ROLE_USER", "parts": [{"text": "Hello"}]}}}`),
	)

	It("ignores an invalid traceparent, and sends nothing for a caller who does not sample", func(ctx context.Context) {
		a := StartAgent(ctx, options)
		invalid := []string{
			"junk",
			strings.ToUpper(traceParent),
			traceParent + "-more",
			"ff" + traceParent[2:],
			strings.Replace(
				traceParent,
				callerSpan,
				"0000000000000000",
				1,
			),
			strings.Replace(traceParent, "f9", "zz", 1),
		}
		for _, header := range append(invalid, strings.TrimSuffix(traceParent, "1")+"0") {
			send(ctx, a, http.MethodPost, "/v1/sessions/"+a.SessionID+"/turns", `{"text": "Hello"}`, header)
		}
		Expect(a.Close(ctx)).To(Succeed())
		Expect(r.tree("")).To(HaveLen(2 * len(invalid)))
		Expect(r.received()).To(And(HaveLen(2*len(invalid)), Not(ContainElement(HaveField("Trace", callerTrace)))))
	})

	It("keeps a queued turn's trace and timing whole through a restart in its subagent", func(ctx context.Context) {
		options.Settings.Permissions.Ask = []string{"leak"}
		a := StartAgent(ctx, options)
		Must(a.Submit(ctx, a.SessionID, "ahead", api.TurnRequest{Text: "/sleep 1h"}))
		body := fmt.Sprintf(`{"text": %q, "interactive": true}`, "/sleep 50ms\n"+delegation)
		send(ctx, a, http.MethodPut, "/v1/sessions/"+a.SessionID+"/turns/t", body, traceParent)
		Must(a.CancelTurn(ctx, a.SessionID, "ahead"))
		Expect(a.WaitTurn(ctx, a.SessionID, "t")).To(HaveField("State", api.TurnWaiting))
		Expect(a.Close(ctx)).To(Succeed())

		next := StartAgent(ctx, options)
		next.AnswerWith(ctx, next.Interactions()[0], api.ActionAllow)
		turn := Must(next.WaitTurn(ctx, a.SessionID, "t"))
		Expect(next.Turn(ctx, a.SessionID, "t")).To(Equal(turn))
		Expect(next.Close(ctx)).To(Succeed())
		Expect(r.tree(callerSpan)).To(Equal(delegationTree))
		t := turn.Timing
		Expect(t.ModelMS).To(BeNumerically(">=", 50), "the first process's share")
		Expect(t.WaitingMS).To(BeNumerically(">", 0))
		Expect(t.QueuedMS + t.ModelMS + t.ToolMS + t.WaitingMS + t.PausedMS).To(BeNumerically("<=", t.TotalMS))
	})

	It("keeps the trace and the arrival of a turn that is still queued at a restart", func(ctx context.Context) {
		options.Settings.Permissions.Ask = []string{"leak"}
		a := StartAgent(ctx, options)
		Must(a.Submit(ctx, a.SessionID, "ahead", api.TurnRequest{Text: `/call leak {"text": "a"}`, Interactive: true}))
		send(ctx, a, http.MethodPut, "/v1/sessions/"+a.SessionID+"/turns/t", `{"text": "Hello"}`, traceParent)
		accepted := time.Now()
		Expect(a.WaitTurn(ctx, a.SessionID, "ahead")).To(HaveField("State", api.TurnWaiting))
		Expect(a.Close(ctx)).To(Succeed())

		next := StartAgent(ctx, options)
		queued := time.Since(accepted)
		Must(next.CancelTurn(ctx, a.SessionID, "ahead"))
		turn := Must(next.WaitTurn(ctx, a.SessionID, "t"))
		Expect(next.Close(ctx)).To(Succeed())
		Expect(r.tree(callerSpan)).To(Equal([]string{"invoke_agent", "  chat large"}))
		Expect(turn.Timing.QueuedMS).To(BeNumerically(">=", queued.Milliseconds()))
	})

	It("holds up neither turns nor the shutdown when the receiver hangs", func(ctx context.Context) {
		var hanging atomic.Int64
		hang := http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
			_, _ = io.Copy(io.Discard, request.Body)
			hanging.Add(1)
			<-request.Context().Done()
		})
		a := StartAgent(ctx, optionsFor(hang, &fakemodel.Server{}))
		a.Say(ctx, "Hello")
		Eventually(hanging.Load).ShouldNot(BeZero())
		for range 20 {
			a.Say(ctx, delegation)
		}
		Expect(a.Close(ctx)).To(Succeed())
	})

	It("sends a batch again after an overload", func(ctx context.Context) {
		var requests atomic.Int64
		overloaded := http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if requests.Add(1) == 1 {
				w.WriteHeader(http.StatusServiceUnavailable)
			} else {
				r.ServeHTTP(w, request)
			}
		})
		StartAgent(ctx, optionsFor(overloaded, &fakemodel.Server{})).Say(ctx, "Hello")
		Eventually(r.received).Should(HaveLen(2))
	})

	DescribeTable("refuses a bad config", func(ctx context.Context, settings string) {
		_, err := plugins.New(ctx, OptionsWith(PluginEntry("traces-otlp", settings)))
		Expect(err).To(MatchError(ContainSubstring("traces-otlp")))
	},
		Entry(nil, `{}`), Entry(nil, `{"endpoint": "localhost:4317"}`),
		Entry(nil, `{"endpoint": "http://127.0.0.1:1", "headers": {"X-Key": "a\nb"}}`),
	)
})
