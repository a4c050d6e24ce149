//go:build browser

package clients_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/test/binary"
	"github.com/oharness/oharness-operator/test/compat/release"
	"github.com/oharness/oharness-operator/test/fakemodel"
)

var _ = Describe("The web chat's durable turns", Label("browser"), func() {
	var page tab
	var front *ingress

	BeforeEach(func() {
		startHarness()
		page, front = signedInThroughIngress()
	})

	sessionID := func() string { return must(agent.Sessions(bg, "")).Items[0].ID }
	states := func() (all []api.TurnState) {
		for _, turn := range must(agent.Turns(bg, sessionID(), "")).Items {
			all = append(all, turn.State)
		}
		return all
	}
	restartWith := func(file, content string) {
		crash(func() { Expect(os.WriteFile(filepath.Join(home, file), []byte(content), 0o600)).To(Succeed()) })
	}
	// useModel puts a model in place that streams the chunks of each reply as the spec hands them over.
	useModel := func() chan<- string {
		chunks := make(chan string, 10)
		model := httptest.NewServer(fakemodel.CallsOnly(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			w.Header().Set("Content-Type", "text/event-stream")
			for {
				select {
				case chunk := <-chunks:
					_, _ = fmt.Fprintf(w, "data: {\"choices\": [%s]}\n\n", chunk)
					if strings.Contains(chunk, "finish_reason") {
						_, _ = fmt.Fprint(w, "data: [DONE]\n\n")
						return
					}
					_ = http.NewResponseController(w).Flush()
				case <-r.Context().Done():
					return
				}
			}
		}))
		DeferCleanup(model.Close)
		restartWith("plugins.json", fmt.Sprintf(
			`{"runtimePlugins": [{"id": "demo-tool"}, {"id": "model-openai", "config": {"baseURL": %q}}]}`, model.URL))
		return chunks
	}

	It("replace a reply that a crash broke off", func() {
		chunks := useModel()
		page.say("A story, please")
		chunks <- `{"delta": {"content": "Once upon a"}}`
		page.Shows(".markdown", "Once upon a")
		crash(func() { page.Shows("#connection", "Reconnecting") })
		chunks <- `{"delta": {"content": "Once upon a time"}}`
		page.Shows(".note", "resumed")
		page.showsExactly(".markdown", "Once upon a time")
		chunks <- `{"delta": {"content": ", the end."}, "finish_reason": "stop"}`
		page.Has("#send")
		page.showsExactly(".markdown", "Once upon a time, the end.")
		page.showsExactly("#notice, #connection")
		page.Do(chromedp.Reload())
		page.showsExactly("#log :is(.user, .note, .markdown)",
			"A story, please", "Paused for a restart of the harness, and resumed.", "Once upon a time, the end.")
	})

	It("pause at a handover, and go on with the rest", func() {
		chunks := useModel()
		page.say("Check it")
		chunks <- `{"delta": {"content": "I will "}}`
		page.Shows(".markdown", "I will")
		page.Shows("#sessions", "Check it")
		front.inject(fault{requests: "/web/markdown", status: http.StatusServiceUnavailable})
		Expect(server.Process.Signal(syscall.SIGTERM)).To(Succeed())
		Eventually(func() error { return agent.DeleteSession(bg, sessionID()) }).
			Should(HaveField("Code", api.CodeShuttingDown))
		chunks <- `{"delta": {"content": "**look**.", "tool_calls": [{"index": 0, "id": "call_1", "type": "function",` +
			`"function": {"name": "demo_echo", "arguments": "{\"text\": \"a\"}"}}]}, "finish_reason": "tool_calls"}`
		page.Shows(".note", "Paused while the harness restarts")
		Expect(server.ExitCode()).To(BeZero())
		page.Type("And then?" + kb.Enter)
		page.Shows("#queue", "Sending…")
		page.Shows("#connection", "Reconnecting")
		page.CheckLayout("paused")

		crash(front.heal)
		chunks <- `{"delta": {"content": "All is well."}, "finish_reason": "stop"}`
		chunks <- `{"delta": {"content": "Nothing more."}, "finish_reason": "stop"}`
		page.showsExactly(".markdown", "I will look.", "All is well.", "Nothing more.")
		page.showsExactly(".note", "Paused for a restart of the harness, and resumed.")
		page.CheckLayout("resumed")
	})

	It("queue through a reload and a restart, are removed, and start after Stop", func() {
		page.Type("/sleep 1m" + kb.Enter + "one" + kb.Enter + "two" + kb.Enter + "<b>three</b>")
		page.Has("#stop")
		page.Shows("#send", "Queue")
		page.Click("#send")
		page.showsExactly("#queue .badge", "Queued", "Queued", "Queued")
		crash(func() {})
		page.Do(chromedp.Reload())
		page.showsExactly("#queue p", "one", "two", "<b>three</b>")
		page.Has("#prompt:focus")
		page.Press(kb.Tab, kb.ModifierShift)
		page.Press(kb.Tab, kb.ModifierShift)
		page.Press(kb.Enter)
		page.showsExactly("#queue p", "one", "<b>three</b>")
		page.Has("#prompt:focus")

		must(agent.Submit(bg, sessionID(), "elsewhere", api.TurnRequest{Text: "four"}))
		page.showsExactly("#queue p", "one", "<b>three</b>", "four")
		page.Click("#queue li:nth-child(2) button")
		page.showsExactly("#queue p", "one", "four")
		page.Click("#stop")
		page.showsExactly(".markdown", "You said: one", "You said: four")
		page.showsExactly("#queue li")
	})

	DescribeTable("are sent once, from a page on plain HTTP", func(failure fault) {
		Expect(page.Eval("isSecureContext")).To(Equal("false"))
		front.inject(failure)
		page.Type("one" + kb.Enter + "two" + kb.Enter)
		front.awaitRepeat()
		front.heal()
		page.showsExactly(".markdown", "You said: one", "You said: two")
		Expect(must(agent.Sessions(bg, "")).Items).To(HaveLen(1))
		Expect(states()).To(HaveLen(2))
		page.showsExactly("#notice, #queue li")
	},
		Entry("when nothing gets through", fault{requests: ".", status: 500}),
		Entry("when the new session's reply is lost", fault{requests: "^PUT", status: 502, delivered: true}),
		Entry("when the turn's reply is lost", fault{requests: "^PUT .*/turns/", status: 504, delivered: true}),
	)

	It("are removed before the harness has confirmed them", func() {
		page.say("/sleep 1m")
		page.Has("#stop")
		page.showsExactly("#queue li")
		front.inject(fault{requests: "^PUT", status: 504, delivered: true})
		page.Type("stored" + kb.Enter + "unsent" + kb.Enter)
		front.awaitRepeat()
		page.Click("#queue li:last-child button")
		page.showsExactly("#queue p", "stored")
		page.Click("#queue button")
		page.showsExactly("#queue li")
		Expect(states()).To(HaveExactElements(api.TurnRunning, api.TurnCancelled))
	})

	It("return to the box when they are refused", func() {
		front.inject(fault{requests: "^PUT", status: 503})
		page.Type("one" + kb.Enter + "two" + kb.Enter + "three")
		front.inject(fault{requests: "^PUT", status: http.StatusForbidden})
		page.showsExactly("#prompt", "one\ntwo\nthree")
		page.Has("#notice")
		page.showsExactly("#queue li")
	})

	It("go on in one session when another refuses its message", func() {
		page.say("Hello")
		page.Shows("#usage", "tokens in")
		toFirst := "^PUT .*/" + sessionID() + "/"
		front.inject(fault{requests: toFirst, status: 503})
		page.say("refused")
		page.Click("#new")
		page.say("accepted")
		page.showsExactly("#queue p", "accepted")
		front.inject(fault{requests: toFirst, status: http.StatusForbidden})
		page.showsExactly(".markdown", "You said: accepted")
		page.Shows("#notice", "back in the box of the session that it was for")
		page.showsExactly("#prompt")
		page.Click("#sessions a:not([aria-current])")
		page.showsExactly("#prompt", "refused")
	})

	It("keep a card through a restart, and deny with a reason while the harness is down", func() {
		page.say(post)
		page.Has(".card button")
		for range 3 {
			page.Press(kb.Tab, kb.ModifierShift)
		}
		page.Type("Not <b>today</b>")
		crash(func() { page.Shows("#connection", "Reconnecting") })
		page.showsExactly("#connection")
		page.Shows(".card input:focus", "Not <b>today</b>")
		page.Do(chromedp.Reload())
		page.Shows(".card input", "Not <b>today</b>")
		page.Click(".card input")
		must(agent.Submit(bg, sessionID(), "next", api.TurnRequest{Text: "Then write the release notes."}))
		page.Shows("#queue", "Queued")
		crash(func() {
			page.Press(kb.Enter)
			page.Shows(".card", "deny, is sent when the harness is back")
			page.CheckLayout("answer-waits")
		})
		page.Shows(".markdown", "with this reason: Not <b>today</b>")
		page.Has("#prompt:focus")
		page.Do(chromedp.Reload())
		page.Shows(".card.closed", "Reason: Not <b>today</b>")
		page.showsExactly(".note")
		page.CheckLayout("denied")
	})

	It("take the later of two answers that had not got through", func() {
		page.say(post)
		front.inject(fault{requests: "^POST /v1/interactions", status: 503})
		page.Click(".card button.primary")
		page.Shows(".card", "allow, is sent")
		page.Click(".card button:not(.primary)")
		page.Shows(".card", "deny, is sent")
		front.heal()
		page.Shows(".card.closed", "Denied")
	})

	It("say that an approval has expired", func() {
		restartWith("config.json", `{"model": "openai/fake", "limits": {"approvalTimeout": "1s"}}`)
		page.say(post)
		page.Shows(".card.closed", "Expired without an answer: demo_connector_post")
		page.Shows(".markdown", "nobody approved it")
	})

	It("stop while they wait, and a repeat of Stop spares the next", func() {
		page.Type(post + kb.Enter + "/sleep 1m" + kb.Enter)
		page.Has(".card button")
		page.Shows("#queue", "Queued")
		// Without events, the page does not learn that its first request has arrived.
		front.inject(fault{requests: "/events$", status: 503})
		crash(func() { page.Shows("#connection", "Reconnecting") })
		front.inject(
			fault{requests: "/cancel$", status: 504, delivered: true},
			fault{requests: "/events$", status: 503},
		)
		page.Press(kb.Escape)
		page.Shows("#stop", "Stopping…")
		front.awaitRepeat()
		front.heal()
		page.Shows(".card.closed", "Cancelled")
		page.showsExactly("#stop", "Stop")
		Expect(states()).To(HaveExactElements(api.TurnCancelled, api.TurnRunning))
	})

	It("give way to plain turns when the harness is rolled back", func() {
		released := must(must(release.Resolve(bg, must(binary.Root(bg)), "f8b67b7")).Build(bg, "oharness"))
		front.inject(fault{requests: "^PUT .*/turns/", status: 504, delivered: true})
		page.say("before")
		page.Shows("#usage", "tokens in")
		current := oharness
		DeferCleanup(func() { oharness = current })
		oharness = released
		Expect(os.RemoveAll(filepath.Join(home, "skills"))).To(Succeed()) // The release refuses a broken skill.
		crash(front.heal)

		page.say("after")
		page.showsExactly(".markdown", "You said: before", "You said: after")
		page.Click("#new")
		page.say("/sleep 1m")
		page.Has("#stop")
		page.Type("too soon" + kb.Enter)
		page.Shows("#notice", "running turn")
		page.showsExactly("#prompt", "too soon")
		page.Press(kb.Escape)
		page.Shows(".note", "Turn cancelled")
	})
})
