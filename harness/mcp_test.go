package harness_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/plugin"
)

const mcpListTools = `{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`

type mcpResult struct {
	IsError bool
	Content []struct{ Text string }
	Answer  struct {
		Text, Session string
		Usage         plugin.Usage
		RefusedCalls  int
	} `json:"structuredContent"`
}

func mcpHeaders(bearer string) []string {
	return []string{
		"Authorization", "Bearer " + bearer,
		"Content-Type", "application/json", "Accept", "application/json, text/event-stream",
	}
}

// mcpCall returns a call of "ask". meta is the members of its "_meta".
func mcpCall(prompt, session, meta string) string {
	const format = `{"jsonrpc": "2.0", "id": 1, "method": "tools/call",
		"params": {"name": "ask", "arguments": {"prompt": %q, "session": %q}, "_meta": {%s}}}`
	return fmt.Sprintf(format, prompt, session, meta)
}

func (m member) postMCP(ctx context.Context, body string) response {
	GinkgoHelper()
	return m.team.server.post(ctx, "/mcp", body, mcpHeaders(m.bearer)...)
}

func (m member) askByMCP(ctx context.Context, prompt, session string) mcpResult {
	GinkgoHelper()
	return mcpResultOf(m.postMCP(ctx, mcpCall(prompt, session, "")))
}

func mcpResultOf(reply response) mcpResult {
	GinkgoHelper()
	_, reply.body, _ = strings.Cut(reply.body, "data: ")
	return decode[struct{ Result mcpResult }](reply, http.StatusOK).Result
}

func beMCPToolError(prefix string) OmegaMatcher {
	return And(HaveField("IsError", true), HaveField("Content", ConsistOf(HaveField("Text", HavePrefix(prefix)))))
}

func beMCPRefusal(status int, code api.Code) OmegaMatcher {
	type failure struct {
		JSONRPC string
		Error   struct {
			Code int
			Data struct{ Code api.Code }
		}
	}
	return WithTransform(func(r response) failure { return decode[failure](r, status) },
		And(HaveField("JSONRPC", "2.0"), HaveField("Error.Code", -32000), HaveField("Error.Data.Code", code)))
}

var _ = Describe("The MCP tool", func() {
	var (
		t     *team
		owner member
		held  heldTool
	)
	BeforeEach(func(ctx SpecContext) {
		t = newTeam()
		held = newHeldTool("hold", plugin.ReadOnly)
		t.withTools(held.Tool)
		owner = t.start(ctx).as("owner")
	})

	It("answers with usage, in a session of the caller that goes on", func(ctx SpecContext) {
		first := owner.askByMCP(ctx, "hello", "")
		Expect(first.Answer.Text).To(Equal("you said hello"))
		Expect(first.Answer.Usage).To(Equal(plugin.Usage{InputTokens: 10, OutputTokens: 5}))
		Expect(first.Content).To(ConsistOf(HaveField("Text", ContainSubstring(first.Answer.Session))))

		Expect(owner.askByMCP(ctx, "again", first.Answer.Session).Answer.Session).To(Equal(first.Answer.Session))
		Expect(t.requests.all()[1].Messages).To(HaveLen(3))
		Expect(owner.sessions(ctx, "")).To(ConsistOf(HaveField("Owner", "key:owner")))
	})

	It("gives the model a tool error for a question, and audits the caller", func(ctx SpecContext) {
		result := owner.askByMCP(ctx, `call send {"text": "a"}`, "")
		Expect(result.Answer).To(And(HaveField("Text", ContainSubstring("approval")), HaveField("RefusedCalls", 1)))
		Expect(t.sent.Load()).To(BeZero())
		Eventually(t.trail).Should(ContainElement(And(
			HaveField("Tool", "send"), HaveField("Caller", "key:owner"), HaveField("Principal", "key:owner"))))
	})

	It("reports a failed turn as a tool error, with its session", func(ctx SpecContext) {
		t.stream = func(context.Context, plugin.ModelRequest, emitFunc) (plugin.Reply, error) {
			return plugin.Reply{}, &plugin.ModelError{Kind: plugin.ModelRejected, Message: "no"}
		}
		result := owner.askByMCP(ctx, "hello", "")
		Expect(result).To(beMCPToolError(string(plugin.ModelRejected) + ": "))
		Expect(owner.sessions(ctx, "")).To(ConsistOf(HaveField("ID", result.Answer.Session)))
	})

	DescribeTable("starts nothing for", func(ctx SpecContext, call, refusal string) {
		Expect(mcpResultOf(owner.postMCP(ctx, call))).To(beMCPToolError(refusal))
		Expect(owner.sessions(ctx, "")).To(BeEmpty())
	},
		Entry("an empty prompt", mcpCall(" ", "", ""), "invalid_request: the prompt is empty"),
		Entry("a made-up session", mcpCall("hello", "default", ""), "not_found: there is no such session"),
		Entry("the hop limit", mcpCall("hello", "", `"oharness.dev/hops": 4`), "hop_limit: "),
		Entry("a huge hop count", mcpCall("hello", "", `"oharness.dev/hops": 1e300`), "hop_limit: "),
		Entry("a negative hop count", mcpCall("hello", "", `"oharness.dev/hops": -9`), "invalid_request: "),
		Entry("a hop count in words", mcpCall("hello", "", `"oharness.dev/hops": "one"`), "invalid_request: "),
	)

	It("leaves no session of a call whose turn cannot start", func(ctx SpecContext) {
		// Each of these bytes becomes a replacement character of three, which makes the prompt too long.
		call := strings.Replace(mcpCall("TEXT", "", ""), "TEXT", strings.Repeat("\xff", 1<<19), 1)
		Expect(mcpResultOf(owner.postMCP(ctx, call))).To(beMCPToolError("too_large: "))
		Expect(owner.sessions(ctx, "")).To(BeEmpty())
	})

	It("refuses a large body, a batch and GET", func(ctx SpecContext) {
		Expect(owner.postMCP(ctx, mcpCall(strings.Repeat("a", 1<<20), "", ""))).
			To(beMCPRefusal(http.StatusRequestEntityTooLarge, api.CodeTooLarge))
		Expect(owner.postMCP(ctx, "["+mcpListTools+"]")).To(beMCPRefusal(http.StatusBadRequest, api.CodeInvalidRequest))
		Expect(owner.get(ctx, "/mcp").status).To(Equal(http.StatusMethodNotAllowed))
	})

	It("serves a key under any host name", func(ctx SpecContext) {
		headers := append(mcpHeaders(owner.bearer), "Host", "agent.example.org")
		Expect(t.server.post(ctx, "/mcp", mcpListTools, headers...).body).To(ContainSubstring(`"name":"ask"`))
	})

	It("cancels the turn of a caller who hangs up", func(ctx SpecContext) {
		session := owner.newSession(ctx)
		calling, hangUp := context.WithCancel(ctx)
		defer hangUp()
		request := newMCPRequest(calling, t.server.URL, owner.bearer, mcpCall("call hold {}", path.Base(session), ""))
		go func() {
			if reply, err := t.server.Client().Do(request); err == nil {
				<-calling.Done()
				_ = reply.Body.Close()
			}
		}()
		Eventually(held.entered).Should(Receive())
		Expect(owner.askByMCP(ctx, "hello", path.Base(session))).To(beMCPToolError("session_busy: "))
		hangUp()
		Eventually(func() []api.Turn {
			return decode[api.List[api.Turn]](owner.get(ctx, session+"/turns"), http.StatusOK).Items
		}).Should(ConsistOf(HaveField("State", api.TurnCancelled)))
	})

	DescribeTable("does not admit", func(ctx SpecContext, name string, status int, code api.Code) {
		for _, body := range []string{mcpListTools, mcpCall("hello", "", "")} {
			Expect(t.as(name).postMCP(ctx, body)).To(beMCPRefusal(status, code))
		}
		Expect(t.requests.all()).To(BeEmpty())
	},
		Entry("nobody", "nobody", http.StatusUnauthorized, api.CodeUnauthorized),
		Entry("an unlisted caller", "unlisted", http.StatusForbidden, api.CodeForbidden),
	)

	DescribeTable("gives each caller their due", func(ctx SpecContext, name string, ofIdle, ofWaiting OmegaMatcher) {
		caller := t.as(name)
		Expect(caller.postMCP(ctx, mcpListTools).body).To(ContainSubstring(`"name":"ask"`))
		own := caller.askByMCP(ctx, "hello", "").Answer.Session
		Expect(caller.sessions(ctx, "?owner=key:"+name)).To(ConsistOf(HaveField("ID", own)))

		Expect(caller.askByMCP(ctx, "hello", path.Base(owner.newSession(ctx)))).To(ofIdle)
		waiting, _ := owner.ask(ctx, "send")
		before := owner.get(ctx, waiting+"/events").body
		Expect(caller.askByMCP(ctx, "hello", path.Base(waiting))).To(ofWaiting)
		Expect(owner.get(ctx, waiting+"/events").body).To(Equal(before))
	},
		Entry("other", "other", beMCPToolError("not_found: "), beMCPToolError("not_found: ")),
		Entry("owner", "owner", HaveField("Answer.Text", "you said hello"), beMCPToolError("session_busy: ")),
		Entry("approver", "approver", beMCPToolError("not_found: "), beMCPToolError("forbidden: ")),
		Entry("admin", "admin", beMCPToolError("forbidden: "), beMCPToolError("forbidden: ")),
	)
})

func newMCPRequest(ctx context.Context, url, bearer, body string) *http.Request {
	request := httptest.NewRequestWithContext(ctx, http.MethodPost, url+"/mcp", strings.NewReader(body))
	request.RequestURI = "" // A client refuses to send a request that has one.
	for headers := mcpHeaders(bearer); len(headers) > 0; headers = headers[2:] {
		request.Header.Set(headers[0], headers[1])
	}
	return request
}

func TestALongMCPCallIsKeptAlive(t *testing.T) {
	for meta, sign := range map[string]string{"": ": heartbeat\n\n", `"progressToken": 7`: `"progressToken":7`} {
		onFakeClock(t, func(ctx context.Context, g Gomega, r *rig, _ func()) {
			r.stream = func(context.Context, plugin.ModelRequest, emitFunc) (plugin.Reply, error) {
				time.Sleep(100 * time.Second)
				return plugin.Reply{Text: "late"}, nil
			}
			reply := httptest.NewRecorder()
			request := newMCPRequest(ctx, "http://localhost", "", mcpCall("hi", "", meta))
			r.start(ctx).Handler(harness.HandlerOptions{}).ServeHTTP(reply, request)

			body := reply.Body.String()
			g.Expect(strings.Count(body, sign)).To(Equal(6))
			var last struct{ Result mcpResult }
			g.Expect(json.Unmarshal([]byte(body[strings.LastIndex(body, `{"jsonrpc"`):]), &last)).To(Succeed())
			g.Expect(last.Result.Answer.Text).To(Equal("late"))
		})
	}
}
