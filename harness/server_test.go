package harness_test

import (
	"context"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/plugin"
)

var _ = Describe("The HTTP API", func() {
	var r *rig
	var web apiServer
	var session string
	var entered chan struct{}
	BeforeEach(func(ctx context.Context) {
		var block plugin.Tool
		block, entered = blockingTool("block")
		note := "first"
		r = newRig().withAudit().withTools(block,
			echo("post")).with(newPlugin("notes", func(reg *plugin.Registrar) error {
			return reg.Page(plugin.Page{ID: "notes", Title: "Notes",
				Read: func(context.Context) (plugin.PageView, error) {
					return plugin.PageView{Sections: []plugin.PageSection{{Text: note, Forms: []plugin.PageForm{
						{Action: "set", Label: "Set", Fields: []plugin.PageField{{Name: "note"}}},
					}}}}, nil
				},
				Act: func(_ context.Context, action plugin.PageAction) error {
					switch {
					case action.Name != "set":
						return errWithSecret
					case action.Values["note"] == "":
						return &plugin.InputError{Message: "write a note"}
					}
					note = action.Values["note"]
					return nil
				}})
		})).start(ctx)
		web = serve(r)
		session = "/v1/sessions/" + r.session
	})

	DescribeTable("needs the token", func(ctx context.Context, authorization string) {
		for _, path := range []string{"/v1/sessions", "/v1/context", "/nowhere"} {
			Expect(web.get(ctx, path, "Authorization", authorization)).
				To(beRefused(http.StatusUnauthorized, api.CodeUnauthorized))
		}
	}, Entry(nil, ""), Entry(nil, "Bearer wrong"), Entry(nil, "Bearer "), Entry(nil, "Basic "+token), Entry(nil, token))

	It("admits nobody while the token is empty", func(ctx context.Context) {
		locked := serveWith(r, harness.HandlerOptions{Token: func() string { return "" }})
		Expect(locked.get(ctx, "/v1/sessions", "Authorization", "Bearer ").status).To(Equal(http.StatusUnauthorized))
	})

	It("without a token, refuses what a foreign web page could send", func(ctx context.Context) {
		open := serveWith(r, harness.HandlerOptions{})
		Expect(open.get(ctx, "/v1/sessions", "Host", "localhost:8080").status).To(Equal(http.StatusOK))
		Expect(open.get(ctx, "/v1/sessions", "Host", "rebound.example")).
			To(beRefused(http.StatusForbidden, api.CodeForbidden))
		Expect(open.post(ctx, "/v1/sessions", "", "Origin", "https://other.example")).
			To(beRefused(http.StatusForbidden, api.CodeForbidden))
	})

	It("ends a page of large events early, and leaves none out", func(ctx context.Context) {
		r.stream = func(context.Context, plugin.ModelRequest, emitFunc) (plugin.Reply, error) {
			return plugin.Reply{Text: strings.Repeat("a", 3<<20), Usage: plugin.Usage{OutputTokens: 1}}, nil
		}
		r.turn(ctx, "hi")
		page := func(cursor string) api.List[api.Event] {
			return decode[api.List[api.Event]](web.get(ctx, session+"/events?cursor="+cursor, "Accept",
				"application/json"), http.StatusOK)
		}
		first := page("")
		Expect(first.Items).To(HaveLen(2))
		Expect(page(first.Next)).
			To(And(HaveField("Items", ConsistOf(HaveField("Type", api.EventTurnEnded))), HaveField("Next", "")))
		Expect(r.events(ctx, 1)).To(HaveLen(3))
	})

	It("creates, changes, pages through and deletes sessions", func(ctx context.Context) {
		ids := []string{r.session}
		for _, body := range []string{"", "{}", "\ufeff{\r\n\t\"model\": \"test/small\"}\r\n", `{"planMode": true}`} {
			ids = append([]string{
				decode[api.Session](web.post(ctx, "/v1/sessions", body), http.StatusCreated).ID,
			}, ids...)
		}
		var listed []string
		for cursor, pages := "", 1; ; pages++ {
			page := decode[api.List[api.Session]](web.get(ctx, "/v1/sessions?limit=2&cursor="+cursor), http.StatusOK)
			for _, item := range page.Items {
				listed = append(listed, item.ID)
			}
			cursor = page.Next
			if cursor == "" {
				Expect(pages).To(Equal(3))
				break
			}
		}
		Expect(listed).To(Equal(ids))

		changed := decode[api.Session](web.do(ctx, http.MethodPatch, "/v1/sessions/"+ids[1], `{"title": "Named"}`),
			http.StatusOK)
		Expect(changed).
			To(And(HaveField("Title", "Named"), HaveField("Model", "test/small"), HaveField("PlanMode", false)))
		Expect(web.do(ctx, http.MethodDelete, session, "").status).To(Equal(http.StatusNoContent))
		Expect(web.get(ctx, session)).To(beRefused(http.StatusNotFound, api.CodeNotFound))
	})

	It("runs a turn, and titles the session by it", func(ctx context.Context) {
		outcome := decode[api.Turn](web.post(ctx, session+"/turns", `{"text": " Hello <there>\nmore"}`), http.StatusOK)
		Expect(outcome).To(And(
			HaveField("State", api.TurnCompleted), HaveField("Usage", plugin.Usage{InputTokens: 10, OutputTokens: 5}),
		))
		Expect(decode[api.Session](web.get(ctx, session), http.StatusOK).Title).To(Equal("Hello <there>"))
	})

	DescribeTable("refuses bad input clearly, and the session stays usable", func(
		ctx context.Context, method, path, body string, status int, code api.Code,
	) {
		Expect(web.do(ctx, method, strings.Replace(path, "/S", session, 1), body)).To(beRefused(status, code))
		Expect(r.turn(ctx, "hi").State).To(Equal(api.TurnCompleted))
		Expect(r.requests.last().Messages).To(HaveLen(1))
	},
		Entry("broken JSON", "POST", "/S/turns", `{"text": `, 400, api.CodeInvalidRequest),
		Entry("two values", "POST", "/S/turns", `{"text": "a"} {}`, 400, api.CodeInvalidRequest),
		Entry("an unknown field", "POST", "/S/turns", `{"text": "a", "principal": "root"}`, 400,
			api.CodeInvalidRequest),
		Entry("a wrong type", "POST", "/S/turns", `{"text": 1}`, 400, api.CodeInvalidRequest),
		Entry("a blank text", "POST", "/S/turns", `{"text": " \n"}`, 400, api.CodeInvalidRequest),
		Entry("a body past the limit", "POST", "/S/turns", `{"text": "`+strings.Repeat("a", 1<<20+1)+`"}`, 413,
			api.CodeTooLarge),
		Entry("a list of countless items", "POST", "/S/turns",
			`{"text": "a", "attachments": [`+strings.Repeat("{},", 300_000)+`{}]}`, 413, api.CodeTooLarge),
		Entry("an unknown session", "POST", "/v1/sessions/none/turns", `{"text": "a"}`, 404, api.CodeNotFound),
		Entry("cancelling an unknown session", "POST", "/v1/sessions/none/cancel", "", 404, api.CodeNotFound),
		Entry("an unknown model", "PATCH", "/S", `{"model": "nobody/x"}`, 400, api.CodeUnknownModel),
		Entry("a bad limit", "GET", "/v1/sessions?limit=501", "", 400, api.CodeInvalidRequest),
		Entry("a bad cursor", "GET", "/v1/sessions?cursor=x", "", 400, api.CodeInvalidRequest),
		Entry("an event that is yet to come", "GET", "/S/events?cursor=99", "", 400, api.CodeInvalidRequest),
		Entry("an unknown question", "POST", "/v1/interactions/none", `{"action": "allow"}`, 404, api.CodeNotPending),
		Entry("an unknown page", "GET", "/v1/pages/none", "", 404, api.CodeNotFound),
		Entry("an unknown route", "GET", "/v2", "", 404, api.CodeNotFound),
		Entry("a wrong method", "TRACE", "/S", "", 405, api.CodeMethodNotAllowed),
	)

	It("keeps a turn running without its connection, is busy meanwhile, and cancels it", func(ctx context.Context) {
		reply := web.open(ctx, http.MethodPost, session+"/turns", `{"text": "call block"}`,
			"Accept", "text/event-stream")
		Eventually(entered).Should(Receive())
		Expect(reply.Body.Close()).To(Succeed())

		Expect(web.post(ctx, session+"/turns", `{"text": "hi"}`)).
			To(beRefused(http.StatusConflict, api.CodeSessionBusy))
		Expect(web.do(ctx, http.MethodDelete, session, "")).To(beRefused(http.StatusConflict, api.CodeSessionBusy))
		Expect(decode[api.Session](web.get(ctx, session), http.StatusOK).Busy).To(BeTrue())
		Expect(web.post(ctx, session+"/cancel", "").status).To(Equal(http.StatusNoContent))
		Expect(r.turn(ctx, "hi").State).To(Equal(api.TurnCompleted))
		Expect(ofType(r.events(ctx, 1), api.EventTurnEnded)[0].Turn.State).To(Equal(api.TurnCancelled))
	})

	It("takes an approval, and notes who gave it", func(ctx context.Context) {
		done := r.startTurn(ctx, `call post {"text": "hello"}`)
		r.awaitInteraction()
		Expect(decode[api.List[api.Interaction]](web.get(ctx, "/v1/interactions?session=other"), http.StatusOK).Items).
			To(BeEmpty())
		open := decode[api.List[api.Interaction]](web.get(ctx, "/v1/interactions"), http.StatusOK).Items
		Expect(open).
			To(ConsistOf(And(HaveField("Kind", api.KindApproval), HaveField("Input", MatchJSON(`{"text": "hello"}`)))))
		path := "/v1/interactions/" + open[0].ID

		Expect(web.post(ctx, path, `{"action": "connect"}`)).
			To(beRefused(http.StatusBadRequest, api.CodeInvalidRequest))
		answered := decode[api.Interaction](web.post(ctx, path, `{"action": "allow"}`, api.UserHeader, "on-call"),
			http.StatusOK)
		Expect(answered.Outcome).To(Equal(api.OutcomeAllowed))
		Expect(web.post(ctx, path, `{"action": "deny"}`)).To(beRefused(http.StatusNotFound, api.CodeNotPending))
		Expect(<-done).To(HaveField("Text", "post:hello"))
		Expect(r.flushAudit(ctx)).To(ContainElement("post allow person token:on-call"))
	})

	It("tells a client when to come back during a drain", func(ctx context.Context) {
		Expect(r.Drain(ctx)).To(Succeed())
		refused := web.post(ctx, session+"/turns", `{"text": "hi"}`)
		Expect(refused).To(beRefused(http.StatusServiceUnavailable, api.CodeShuttingDown))
		Expect(refused.header.Get("Retry-After")).To(Equal("2"))
	})

	It("tells a client to come back, and blames no volume, once it has closed", func(ctx context.Context) {
		Expect(r.Close(ctx)).To(Succeed())
		Expect([]response{
			web.post(ctx, "/v1/sessions", `{}`), web.post(ctx, session+"/turns", `{"text": "hi"}`),
			web.get(ctx, "/v1/sessions"), web.get(ctx, session), web.get(ctx, session+"/events"),
		}).To(HaveEach(beRefused(http.StatusServiceUnavailable, api.CodeShuttingDown)))
	})

	It("lists the models, and describes the context", func(ctx context.Context) {
		Expect(decode[api.List[api.Model]](web.get(ctx, "/v1/models"), http.StatusOK).Items).To(Equal([]api.Model{
			{ID: "test/any", ContextWindow: 128_000, Default: true}, {ID: "test/small", ContextWindow: 4000},
		}))
		Expect(decode[api.Context](web.get(ctx, "/v1/context"), http.StatusOK).Plugins).
			To(Equal(r.RuntimePluginStatus()))
	})

	It("serves a plugin's page and actions, and shows only errors meant for people", func(ctx context.Context) {
		Expect(decode[api.List[api.Page]](web.get(ctx, "/v1/pages"), http.StatusOK).Items).
			To(ConsistOf(api.Page{ID: "notes", Title: "Notes", Plugin: "notes"}))
		Expect(decode[api.Page](web.get(ctx, "/v1/pages/notes"), http.StatusOK).View.Sections[0].Text).
			To(Equal("first"))
		after := decode[api.Page](web.post(ctx, "/v1/pages/notes", `{"action": "set", "values": {"note": "second"}}`),
			http.StatusOK)
		Expect(after.View.Sections[0].Text).To(Equal("second"))

		Expect(web.post(ctx, "/v1/pages/notes", `{"action": "set"}`).body).To(ContainSubstring("write a note"))
		failed := web.post(ctx, "/v1/pages/notes", `{"action": "other"}`)
		Expect(failed).To(beRefused(http.StatusBadGateway, api.CodePluginFailed))
		Expect(failed.body).NotTo(ContainSubstring(secret))
	})
})
