package harness_test

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/plugin"
)

func (m member) history(ctx context.Context, session, query string) api.History {
	GinkgoHelper()
	return decode[api.History](m.get(ctx, session+"/history?"+query), http.StatusOK)
}

// historyPages returns all pages, oldest first, and checks that they have each event once.
func (m member) historyPages(ctx context.Context, session, query string) []api.History {
	GinkgoHelper()
	pages := []api.History{m.history(ctx, session, query)}
	for pages[0].Earlier != "" {
		pages = slices.Insert(pages, 0, m.history(ctx, session, query+"&before="+pages[0].Earlier))
	}
	seq := 0
	for _, page := range pages {
		for _, event := range page.Items {
			seq++
			Expect(event.ID).To(Equal(fmt.Sprint(seq)))
		}
		Expect(page.Cursor).To(Equal(fmt.Sprint(seq)))
	}
	return pages
}

var _ = Describe("A session's history", func() {
	It("comes in whole turns from the end, with the totals of all", func(ctx context.Context) {
		t := newTeam().start(ctx)
		me := t.as("owner")
		session := me.newSession(ctx)
		Expect(me.history(ctx, session, "")).To(Equal(api.History{Items: []api.Event{}, Cursor: "0"}))
		for i := range 70 {
			me.sayIn(ctx, path.Base(session), fmt.Sprint("turn ", i))
		}

		pages := me.historyPages(ctx, session, "turns=30")
		Expect(pages).To(HaveExactElements(
			HaveField("Items", HaveLen(30)), HaveField("Items", HaveLen(90)), HaveField("Items", HaveLen(90))))
		Expect(pages[2].Items[0].Text).To(Equal("turn 40"))
		Expect(pages).To(HaveEach(HaveField("Usage", plugin.Usage{InputTokens: 700, OutputTokens: 350})))
		t.restart(ctx)
		me.sayIn(ctx, path.Base(session), "one more")
		Expect(me.history(ctx, session, "")).To(And(HaveField("Items", HaveLen(60)),
			HaveField("Usage.InputTokens", int64(710)), HaveField("CostUnpriced", true)))

		for _, query := range []string{"turns=0", "turns=101", "turns=x", "before=0", "before=9999", "before=1.5"} {
			Expect(me.get(ctx, session+"/history?"+query)).To(beRefused(http.StatusBadRequest, api.CodeInvalidRequest))
		}
		Expect(t.as("other").get(ctx, session+"/history")).To(beNotFound())
		Expect(t.as("approver").get(ctx, session+"/history")).To(beNotFound())
		Expect(t.as("admin").history(ctx, session, "turns=1").Items).To(HaveLen(3))
	})

	It("cuts a huge turn between its steps, and ends with the open question", func(ctx context.Context) {
		t := newTeam()
		held := newHeldTool("hold", plugin.ReadOnly)
		t.withTools(held.Tool)
		steps := 0
		t.stream = func(context.Context, plugin.ModelRequest, emitFunc) (plugin.Reply, error) {
			steps++
			reply := plugin.Reply{Text: "done", Usage: plugin.Usage{InputTokens: 10, OutputTokens: 5}}
			if steps <= 7 {
				reply.Text = strings.Repeat("a", 300_000)
				reply.Calls = []plugin.ToolCall{{Name: "hold", Input: fmt.Appendf(nil, `{"text": "%d"}`, steps)}}
			}
			if steps == 7 {
				reply.Calls[0].Name = "send"
			}
			return reply, nil
		}
		me := t.start(ctx).as("owner")
		session := me.newSession(ctx)
		state := func() api.TurnState { return me.sessions(ctx, "?order=recent")[0].State }
		me.submit(ctx, session, "huge", "go")
		Eventually(held.entered).Should(Receive())
		Expect(state()).To(Equal(api.TurnRunning))
		Expect(me.history(ctx, session, "").Items[0].Type).To(Equal(api.EventTurnStarted))
		close(held.letGo)
		Expect(me.wait(ctx, session, "huge").State).To(Equal(api.TurnWaiting))
		me.submit(ctx, session, "behind", "next")
		Expect(state()).To(Equal(api.TurnWaiting))

		pages := t.as("approver").historyPages(ctx, session, "")
		Expect(len(pages)).To(BeNumerically(">", 1))
		for _, page := range pages[1:] {
			Expect(page.Items[0].Calls).To(HaveLen(1))
		}
		last := pages[len(pages)-1]
		Expect(last.Items).To(ContainElement(HaveField("Type", api.EventInteractionOpened)))
		Expect(last.Usage).To(BeZero())

		t.as("approver").answer(ctx, me.questions(ctx)[0], api.ActionAllow)
		Expect(me.wait(ctx, session, "behind").State).To(Equal(api.TurnCompleted))
		Expect(state()).To(BeEmpty())
		rest := decode[api.List[api.Event]](me.get(ctx, session+"/events?cursor="+last.Cursor), http.StatusOK)
		Expect(rest.Items).To(ContainElement(HaveField("Type", api.EventInteractionClosed)))
		Expect(rest.Items).NotTo(ContainElement(HaveField("Type", api.EventInteractionOpened)))
		Expect(me.history(ctx, session, "").Items[0].Text).To(Equal("next"))
	})
})
