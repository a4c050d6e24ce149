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

var _ = Describe("A session's durable turns", func() {
	var r *rig
	var s apiServer
	var hold heldTool
	var turns string

	BeforeEach(func(ctx context.Context) {
		hold = newHeldTool("hold", plugin.ReadOnly)
		r = newRig().withTools(hold.Tool, echo("send")).start(ctx)
		s = serve(r)
		turns = "/v1/sessions/" + r.session + "/turns"
	})
	put := func(ctx context.Context, path, body string) response { return s.do(ctx, http.MethodPut, path, body) }
	statesIn := func(ctx context.Context, query string) (states []string) {
		for _, turn := range decode[api.List[api.Turn]](s.get(ctx, turns+query), http.StatusOK).Items {
			states = append(states, turn.ID+" "+string(turn.State))
		}
		return states
	}

	It("can be in a session whose id the caller chose, which a repeat leaves as it is", func(ctx context.Context) {
		Expect(put(ctx, "/v1/sessions/inc-4.2_a", `{"title": "first"}`).status).To(Equal(http.StatusCreated))
		Expect(decode[api.Session](put(ctx, "/v1/sessions/inc-4.2_a", `{"title": "second"}`), http.StatusOK)).
			To(And(HaveField("ID", "inc-4.2_a"), HaveField("Title", "first")))
	})

	It("start afresh in a session that has the id of a deleted one", func(ctx context.Context) {
		for _, prompt := range []string{"old", "new"} {
			Expect(r.EnsureSession(ctx, "again", api.SessionSettings{})).Error().To(Succeed())
			r.session = "again"
			r.submit(ctx, "t", prompt)
			Expect(r.wait(ctx, "t").Text).To(Equal("you said " + prompt))
			Expect(r.requests.last().Messages).To(HaveLen(1))
			Expect(r.DeleteSession(ctx, "again")).To(Succeed())
		}
	})

	DescribeTable("refuse an id that is", func(ctx context.Context, id string) {
		Expect(r.EnsureSession(ctx, id, api.SessionSettings{})).Error().To(haveCode(api.CodeInvalidRequest))
		Expect(r.Submit(ctx, r.session, id, api.TurnRequest{Text: "a"})).Error().To(haveCode(api.CodeInvalidRequest))
	},
		Entry("empty", ""), Entry("too long", strings.Repeat("a", 129)), Entry("a path", "a/b"), Entry("dots", ".."),
		Entry("that of a tombstone", "deleted:1"), Entry("followed by a line end", "a\n"),
	)

	It("are accepted once, however often they are sent", func(ctx context.Context) {
		Expect(decode[api.Turn](put(ctx, turns+"/a?wait=1m", `{"text": "hi"}`), http.StatusAccepted)).
			To(completeWith(Equal("you said hi")))
		Expect(decode[api.Turn](put(ctx, turns+"/a", `{ "text":"hi" }`), http.StatusOK)).
			To(completeWith(Equal("you said hi")))
		Expect([]response{
			put(ctx, turns+"/a", `{"text": "other"}`),
			put(ctx, turns+"/a", `{"text": "hi", "interactive": true}`),
			put(ctx, turns+"/"+r.turn(ctx, "posted").ID, `{"text": "posted"}`),
		}).To(HaveEach(beRefused(http.StatusConflict, api.CodeTurnConflict)))
		Expect(r.requests.all()).To(HaveLen(2))
	})

	It("run in order, behind a turn of either kind", func(ctx context.Context) {
		posted := r.startTurn(ctx, "call hold")
		Eventually(hold.entered).Should(Receive())
		for _, id := range []string{"c", "b", "a"} {
			Expect(r.submit(ctx, id, "prompt "+id)).To(HaveField("State", api.TurnQueued))
		}
		Expect(r.Turn(ctx, r.session, "b")).To(HaveField("Prompt", "prompt b"))
		Expect(statesIn(ctx, "?unfinished=true")).To(Equal([]string{"c queued", "b queued", "a queued"}))
		Expect(decode[api.Turn](s.get(ctx, turns+"/a?wait=1ms"), http.StatusOK).State).To(Equal(api.TurnQueued))
		Expect(r.metrics(ctx)).To(ContainSubstring("oharness_turns_queued 3\n"))

		close(hold.letGo)

		Expect(statesIn(ctx, "?wait=1m")).
			To(Equal([]string{(<-posted).ID + " completed", "c completed", "b completed", "a completed"}))
		Expect(textsOf(ofType(r.events(ctx, 4), api.EventTurnStarted))).
			To(Equal([]string{"call hold", "prompt c", "prompt b", "prompt a"}))
		Expect(r.Session(ctx, r.session)).To(HaveField("Busy", false))
	})

	It("give an untitled session its title while they are still queued", func(ctx context.Context) {
		session := "/v1/sessions/" + r.session
		r.submit(ctx, "running", "call hold")
		Eventually(hold.entered).Should(Receive())
		Expect(decode[api.Session](s.do(ctx, http.MethodPatch, session, `{"title": ""}`), http.StatusOK).Title).
			To(BeEmpty())

		Expect(r.submit(ctx, "first", "\n Pears \nand apples")).To(HaveField("State", api.TurnQueued))
		r.submit(ctx, "second", "Plums")

		Expect(r.Session(ctx, r.session)).To(HaveField("Title", "Pears"))
		Expect(decode[api.List[api.Session]](s.get(ctx, "/v1/sessions?q=pears"), http.StatusOK).Items).
			To(ConsistOf(HaveField("ID", r.session)))
		close(hold.letGo)
	})

	It("are listed in pages", func(ctx context.Context) {
		for _, id := range []string{"a", "b", "c"} {
			r.submit(ctx, id, "hi")
		}
		first := decode[api.List[api.Turn]](s.get(ctx, turns+"?limit=2&wait=1m"), http.StatusOK)
		Expect(first.Items).To(HaveLen(2))
		Expect(statesIn(ctx, "?cursor="+first.Next)).To(Equal([]string{"c completed"}))
		Expect(
			[]response{s.get(ctx, turns+"?cursor=x"), s.get(ctx, turns+"/a?wait=1"), s.get(ctx, turns+"/a?wait=1h")},
		).
			To(HaveEach(beRefused(http.StatusBadRequest, api.CodeInvalidRequest)))
		Expect(s.get(ctx, turns+"/none")).To(beRefused(http.StatusNotFound, api.CodeNotFound))
	})

	It("keep their session busy while one waits", func(ctx context.Context) {
		r.submitUntilAsked(ctx, "a", "call send")

		Expect(r.Session(ctx, r.session)).To(HaveField("Busy", true))
		Expect(r.Run(ctx, r.session, api.TurnRequest{Text: "hi"})).Error().To(haveCode(api.CodeSessionBusy))
		Expect(r.DeleteSession(ctx, r.session)).To(haveCode(api.CodeSessionBusy))
	})

	It("can be cancelled in each state, and the next one runs", func(ctx context.Context) {
		question := r.submitUntilAsked(ctx, "waiting", "call send")
		r.submit(ctx, "queued", "never")
		r.submit(ctx, "running", "call hold")
		r.submit(ctx, "last", "hi")
		cancel := func(id string) api.Turn {
			return decode[api.Turn](s.post(ctx, turns+"/"+id+"/cancel", ""), http.StatusOK)
		}

		Expect(cancel("queued")).To(endWith(api.TurnCancelled, api.CodeCancelled))
		Expect(cancel("waiting")).To(endWith(api.TurnCancelled, api.CodeCancelled))
		Eventually(hold.entered).Should(Receive())
		Expect(cancel("running")).To(endWith(api.TurnCancelled, api.CodeCancelled))

		Expect(r.wait(ctx, "last")).To(completeWith(Equal("you said hi")))
		Expect(cancel("last").State).To(Equal(api.TurnCompleted))
		Expect(r.Turn(ctx, r.session, "queued")).To(endWith(api.TurnCancelled, api.CodeCancelled))
		Expect(r.Answer(ctx, question.ID, api.Answer{Action: api.ActionAllow})).Error().To(haveCode(api.CodeNotPending))
		events := r.events(ctx, 3)
		Expect(textsOf(events)).NotTo(ContainElement("never"))
		Expect(ofType(events, api.EventToolResult)[0].Text).To(Equal("Not run: the turn was cancelled"))
		Expect(ofType(events, api.EventInteractionClosed)).
			To(ConsistOf(HaveField("Interaction.Outcome", api.OutcomeCancelled)))
	})

	It("lose only the one that waits when the session is cancelled", func(ctx context.Context) {
		r.submitUntilAsked(ctx, "a", "call send")
		r.submit(ctx, "b", "hi")

		Expect(r.Cancel(ctx, r.session)).To(Succeed())

		Expect(statesIn(ctx, "?wait=1m")).To(Equal([]string{"a cancelled", "b completed"}))
	})

	It("have a limit, which does not refuse a repeat", func(ctx context.Context) {
		r.submitUntilAsked(ctx, "0", "call send")
		for i := 1; i < 100; i++ {
			r.submit(ctx, fmt.Sprint(i), "hi")
		}

		Expect(put(ctx, turns+"/more", `{"text": "hi"}`)).
			To(beRefused(http.StatusTooManyRequests, api.CodeTooManyTurns))
		Expect(r.submit(ctx, "99", "hi").State).To(Equal(api.TurnQueued))
	})

	It("are queued when all slots are taken", func(ctx context.Context) {
		for range 512 {
			r.session = r.newSession(ctx)
			r.submit(ctx, "a", "call hold")
		}
		r.session = r.newSession(ctx)
		Expect(r.submit(ctx, "a", "hi").State).To(Equal(api.TurnQueued))

		close(hold.letGo)

		Expect(r.wait(ctx, "a")).To(completeWith(Equal("you said hi")))
	})
})
