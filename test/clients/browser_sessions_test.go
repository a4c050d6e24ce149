//go:build browser

package clients_test

import (
	"fmt"
	"strings"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/test/browser"
)

// converse runs turns in a session, which it creates if need be, and waits for the last.
func converse(session string, prompts ...string) {
	GinkgoHelper()
	must(agent.EnsureSession(bg, session, api.SessionSettings{}))
	for i, prompt := range prompts {
		id := fmt.Sprint("turn-", i)
		must(agent.Submit(bg, session, id, api.TurnRequest{Text: prompt}))
		Eventually(agent.Turn).WithArguments(bg, session, id).Should(HaveField("State", api.TurnCompleted))
	}
}

func sessionRow(id string) string { return fmt.Sprintf(".session:has(#session-%s)", id) }

var _ = Describe("The web chat's sessions", Label("browser"), func() {
	BeforeEach(startHarness)

	It("are listed by use, searched, renamed and deleted, and keep their place in the list", func() {
		converse("pears", "Fruit\nWhich pears keep <b>longest</b>?")
		for i := range 101 {
			must(agent.EnsureSession(bg, fmt.Sprint("s", i), api.SessionSettings{Title: new(fmt.Sprint("Topic ", i))}))
		}
		page := signedIn()
		page.Shows("#sessions h2", "day")
		for must(page.Eval(`document.getElementById("session-pears")`)) == "null" {
			listed := must(page.Eval(`document.querySelectorAll(".session").length`))
			page.Click("#older")
			Eventually(page.Eval).WithArguments(`document.querySelectorAll(".session").length`).ShouldNot(Equal(listed))
		}

		By("opening and deleting old ones")
		page.Click("#session-s0")
		page.showsExactly("#title", "Topic 0")
		page.Click(sessionRow("s0") + " .delete")
		page.Has("#keep-session:focus")
		page.Click("#delete-session")
		page.Lacks("#session-s0")
		page.showsExactly("#title", "New session")
		page.Click("#session-pears")
		page.InView("#session-pears")
		Expect(page.Eval("document.title")).To(HavePrefix("Fruit"))
		page.Click("#plan")
		page.Has("#plan:checked")
		page.Click(`#pages a[href="/context"]`)
		page.Click("#pages a")
		page.Shows(".user", "Which pears")
		page.say("/sleep 1m")
		page.Has("#sessions .session:first-of-type #session-pears .mark.running")

		By("starting a new one with the harness's settings")
		page.Click("#new")
		page.Has("#plan:not(:checked)")
		page.say(post)
		page.Has("#sessions [aria-current] .mark.waiting")
		page.Do(chromedp.NavigateBack())
		page.showsExactly("#title", "Fruit")

		By("searching and renaming with the keyboard")
		page.fill("#search", "longest")
		page.showsExactly("#sessions bdi", "Fruit")
		page.Shows(".snippet", "<b>longest</b>")
		page.Press(kb.Tab)
		page.Press(kb.Tab)
		page.Press(kb.Enter)
		page.Type("Never" + kb.Escape)
		page.Has("#session-pears:focus")
		page.Press(kb.Tab)
		page.Press(kb.Enter)
		page.Type("Pears" + kb.Enter)
		page.showsExactly("#title, #session-pears:focus bdi", "Pears", "Pears")
		Expect(agent.Session(bg, "pears")).To(And(HaveField("Title", "Pears"), HaveField("Busy", true)))
		page.fill("#search", "zz")
		page.Shows("#sessions-state", "No session has these words")
		page.Press(kb.Escape)
		page.Has("#session-s100")

		By("using the menu of a phone")
		page.Resize(browser.Phone)
		page.Click("#toggle")
		page.Click(sessionRow("s100") + " .delete")
		page.CheckLayout("sessions")
		page.Resize(browser.Phone)
		page.Click("#session-s99")
		page.Lacks("#sidebar")
		page.showsExactly("#title", "Topic 99")
	})

	It("say in a phone's menu why one was not renamed or deleted", func() {
		converse("asks", "Hello")
		must(agent.Submit(bg, "asks", "post", api.TurnRequest{Text: post, Interactive: true}))
		page := signedIn()
		page.Has("#session-asks .mark.waiting")
		page.Resize(browser.Phone)
		page.Click("#toggle")
		page.Click(sessionRow("asks") + " .rename")
		page.Has("#new-title:focus")
		page.Insert(strings.Repeat("a", 201))
		page.Press(kb.Enter)
		page.showsExactly("#row-failure", "A title has at most 200 characters.")
		page.Has("#new-title:focus")
		page.Press(kb.Escape)
		page.Click(sessionRow("asks") + " .delete")
		page.Lacks("#row-failure")
		page.Click("#delete-session")
		page.Shows("#row-failure", "press Stop first")
		page.InView("#row-failure")
		page.CheckLayout("not-deleted")
	})

	It("take a message of several lines from a touch screen", func() {
		page := signedIn()
		page.UseTouchScreen()
		page.Type("one" + kb.Enter + "two")
		page.showsExactly("#prompt", "one\ntwo")
		page.Click("#send")
		page.showsExactly(".user", "one\ntwo")
	})

	It("name one whose first message waits for a free slot", func() {
		const slots = 512
		for i := range slots {
			session := fmt.Sprint("busy-", i)
			must(agent.EnsureSession(bg, session, api.SessionSettings{}))
			must(agent.Submit(bg, session, "turn", api.TurnRequest{Text: "/sleep 5m"}))
		}
		page := signedIn()
		page.say("Second in line")
		page.Shows("#queue", "Queued")
		page.Click("#new")
		page.showsExactly("#sessions a:has(.mark.queued)", "Second in line")
	})

	It("open at their end, load earlier turns on the way up, and leave a reader alone", func() {
		var prompts []string
		for i := range 45 {
			prompts = append(prompts, fmt.Sprintf("Question %d.", i))
		}
		converse("long", prompts...)
		page := signedIn()
		page.Click("#session-long")
		page.InView(".turn:last-child .markdown")
		page.showsExactly(".user", prompts[25:]...)

		page.Wheel(700, 300, -100_000)
		page.showsExactly(".user", prompts[5:]...)
		const read = ".turn:nth-child(21) .user"
		page.InView(read)
		must(agent.Submit(bg, "long", "asks", api.TurnRequest{Text: post, Interactive: true}))
		page.Shows("#pointer", "waits for an answer")
		page.InView(read)
		page.Screenshot("pointer")
		page.Click("#pointer")
		page.Has(".card:focus")
		page.Click(".card button.primary")
		page.Shows("#announcement", "Posted message 1")

		page.Wheel(700, 300, -100_000)
		page.Shows(".user", "Question 0.")
		page.Lacks("#earlier")
		page.say("Last")
		page.Shows(".markdown", "You said: Last")
		page.InView(".turn:last-child .facts")
	})

	It("go on in more tabs than a browser has connections", func() {
		converse("shared", "Hello")
		first, front := signedInThroughIngress()
		first.Click("#session-shared")
		tabs := []tab{first}
		for range 7 {
			opened := tab{first.NewTab(front.url + "/?session=shared")}
			opened.Shows(".markdown", "You said: Hello")
			tabs = append(tabs, opened)
		}
		tabs[7].Type("To all" + kb.Enter)
		for _, page := range tabs {
			page.showsExactly(".markdown", "You said: Hello", "You said: To all")
		}
	})

	It("lose nothing that was typed, over a slow link and below a path", func() {
		converse("old", "Earlier")
		page, front := signedInBelow("/agents/support")
		front.slowDown(slowLink)
		page.Type("one" + kb.Enter + "two" + kb.Enter + "half a thought")
		page.Do(chromedp.Reload())
		page.showsExactly(".markdown", "You said: one", "You said: two")
		page.showsExactly("#prompt", "half a thought")
		address := must(page.Eval("location.href"))
		Expect(address).To(HavePrefix(front.url + "/?session="))

		page.Click("#session-old")
		page.Type("for the old one")
		page.showsExactly(".markdown", "You said: Earlier")
		page.showsExactly("#prompt", "for the old one")
		page.Do(chromedp.NavigateBack())
		page.showsExactly("#prompt", "half a thought")

		By("signing in again")
		must(page.Eval(`Object.keys(localStorage).filter(k => k.includes("-key")).map(k => localStorage[k] = "ended")`))
		page.Do(chromedp.Reload())
		page.fill("#token", token+kb.Enter)
		page.showsExactly("#prompt", "half a thought")
		page.Has("#prompt:focus")

		By("leaving the tab's storage behind, as closing it does")
		other := tab{page.NewTab(strings.Split(address, "=")[0] + "=old")}
		other.showsExactly("#prompt", "for the old one")
		Expect(must(agent.Sessions(bg, "")).Items).To(HaveLen(2))
	})
})
