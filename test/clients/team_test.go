//go:build browser

package clients_test

import (
	"fmt"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/client"
	"github.com/oharness/oharness-operator/harness/plugin"
)

var _ = Describe("A team in the web chat", Label("browser", "team"), func() {
	const (
		inboxLink = `a[href="/inbox"]`
		allow     = ".card button.primary"
	)
	var support *team

	BeforeEach(func() { support = startTeam() })

	askAsProgram := func(sessionID, prompt string) {
		GinkgoHelper()
		must(support.ci.EnsureSession(bg, sessionID, api.SessionSettings{}))
		must(support.ci.Submit(bg, sessionID, "first", api.TurnRequest{Text: prompt, Interactive: true}))
	}

	It("keeps what is each person's apart, and has a third allow a call, across a rollout", func() {
		ann, bob, cy := support.signedInAs("ann"), support.signedInAs("bob"), support.signedInAs("cy")
		ann.showsExactly("#caller > *", annName, "user", "Sign out")
		ann.lacks(inboxLink)

		By("saving a note and a file for each")
		people := map[string]tab{"ann": ann, "bob": bob}
		for name, page := range people {
			page.say("I am " + name)
			page.say(fmt.Sprintf(`/call memory {"action":"save","name":"of-%s","description":"A","text":"B"}`, name))
			page.say(fmt.Sprintf(`/call files_write {"path":"of-%s.txt","content":"C"}`, name))
			page.showsExactly(".call .badge", "done", "done")
		}

		By("connecting an app for one")
		ann.say(gmailTools + "\n" + sendMail)
		ann.Shows(".card h2", "Connect gmail")
		ann.consent()
		ann.Shows(".markdown", `{"execution":1}`)

		By("refusing the asker as her own approver")
		ann.say(post)
		ann.Shows(".card", "You cannot allow your own call. It waits for an admin or an approver: group:sre.")
		ann.lacks(allow)
		ann.CheckLayout("asker")
		asAnn := &client.Client{URL: server.API, Token: must(ann.Eval(`localStorage["oharness-person-key"]`))}
		Expect(asAnn.Answer(bg, onlyQuestion().ID, api.ActionAllow)).Error().To(HaveField("Code", api.CodeForbidden))
		cy.Shows(inboxLink, "Inbox (1)")
		cy.showsExactly("#sessions a")

		rollOut()

		By("allowing it from the inbox")
		cy.Click(inboxLink)
		cy.Shows("#inbox li", annName+" asked")
		cy.showsExactly("#inbox dd", "ops", "Deployed")
		cy.CheckLayout("inbox")
		cy.Click(allow)
		cy.Shows("#last-answer", "Allowed by "+cyName+": demo_connector_post ops, for "+annName)
		cy.showsExactly(inboxLink, "Inbox")
		ann.Shows(".card.closed", "Allowed by "+cyName)
		ann.Shows(".markdown", "Posted message 1")

		By("showing each only their own")
		annSession := ann.address()
		bob.say(gmailTools + "\n" + sendMail)
		bob.Shows(".card h2", "Connect gmail")
		bob.Click(".card button:not(.primary)")
		ann.say(sendMail)
		ann.Shows(".markdown", `{"execution":2}`)
		for name, page := range people {
			page.Do(chromedp.Reload())
			page.isSignedInAs(name)
			page.showsExactly("#sessions a", "I am "+name)
			page.Click("#new")
			page.say(`/call files_glob {"pattern":"workspace/*"}`)
			page.Shows(".markdown", "of-"+name+".txt")
			Expect(page.Eval(`document.querySelector("#log").textContent.match(/of-\w+/g)`)).
				To(MatchRegexp(`^(of-%s,?)+$`, name))
			page.Click(`a[href="/pages/memory"]`)
			page.Shows("article", "1 of at most")
			page.Shows("h2", "of-"+name)
		}
		bob.goTo(annSession)
		bob.Shows("#read-only", "You have no such session.")
		bob.showsExactly("#log")

		By("naming all three in audit")
		Expect(auditedCallers(plugin.AuditSignIn)()).To(HaveExactElements(annName, bobName, cyName))
		event := func(kind plugin.AuditType, tool, caller, owner string) OmegaMatcher {
			return And(HaveField("Type", kind), HaveField("Tool", tool),
				HaveField("Caller", caller), HaveField("Owner", owner))
		}
		Eventually(auditTrail).Should(ContainElements(
			And(event(plugin.AuditPermission, "demo_connector_post", cyName, annName), HaveField("Decision", "allow")),
			event(plugin.AuditToolExecution, "demo_connector_post", annName, annName),
			event(plugin.AuditToolExecution, "files_write", bobName, bobName),
		))
	})

	It("keeps an approver's inbox current, and their view of a session until it is answered", func() {
		cy := support.signedInAs("cy")
		cy.Click(inboxLink)
		cy.Shows("#inbox-state", "Nothing waits")
		askAsProgram("one", post)
		cy.fill(".card input", "Not <b>today</b>")
		askAsProgram("two", post)
		cy.Shows(inboxLink, "Inbox (2)")
		Expect(cy.Eval("document.title")).To(Equal("(2) Inbox · OHarness"))
		cy.Press(kb.Enter)
		cy.Shows("#last-answer:focus", "Denied by "+cyName)
		Expect(support.ci.WaitTurn(bg, "one", "first")).To(HaveField("Text", ContainSubstring("Not <b>today</b>")))

		By("answering in the session")
		cy.Click(`#inbox a[href$="=two"]`)
		cy.Shows("#read-only", "This is a session of key:ci.")
		cy.lacks("#composer")
		cy.Click(allow)
		cy.Shows("#read-only", "no longer waits for approval")
		cy.Shows(".card.closed", "Allowed by "+cyName)
		cy.showsExactly("#notice, #connection")
		cy.CheckLayout("answered")
		cy.Do(chromedp.Reload())
		cy.Shows("#read-only", "does not wait for approval")
		cy.showsExactly("#log")

		By("letting another answer first")
		askAsProgram("three", post)
		question := onlyQuestion()
		inbox := tab{cy.NewTab(support.url + "/inbox")}
		inbox.Has(allow)
		cy.goTo(support.url + "/?session=three")
		cy.Has(allow)
		must(agent.Answer(bg, question.ID, api.ActionAllow))
		cy.Shows("#read-only", "no longer waits for approval")
		cy.lacks(".card button")
		inbox.Shows("#inbox-state", "Nothing waits")
		inbox.showsExactly("#inbox li")

		By("asking for a call of their own")
		cy.Click("#new")
		cy.say(post)
		inbox.Shows("#inbox", "You cannot allow your own call")
		inbox.lacks(allow)
		crash(func() { inbox.Shows("#inbox-state", "may be out of date") })
		inbox.showsExactly("#inbox-state")
		inbox.Click(".card button:not(.primary)")
		cy.Shows(".card.closed", "Denied by "+cyName)
	})

	It("pages a long inbox", func() {
		for i := range 501 {
			askAsProgram(fmt.Sprint("session-", i), post)
		}
		Eventually(agent.Interactions).WithArguments(bg).Should(HaveLen(501))
		cy := support.signedInAs("cy")
		cy.Shows(inboxLink, "Inbox (500+)")
		cy.Click(inboxLink)
		cy.Click("#more")
		cy.Shows(inboxLink, "Inbox (501)")
		cy.Has("#inbox li:nth-child(501)")
		cy.lacks("#more")
	})

	It("shows an admin their own sessions, and everybody's to read", func() {
		askAsProgram("mail", "Mail it\n"+gmailTools+"\n"+sendMail)
		waiting := onlyQuestion()
		root := support.signedInAs("root")
		root.say("Mine")
		root.showsExactly("#sessions a", "Mine")
		root.Click("#everybody")
		root.showsExactly("#sessions small", "user:root@example.com", "key:ci")
		root.Click(`#sessions a[href$="=mail"]`)
		root.Shows(".card", "The agent waits for key:ci to connect their account.")
		root.lacks("#composer, .card button")
		root.showsExactly(inboxLink, "Inbox")
		root.Press(kb.Escape)
		root.CheckLayout("admin")
		root.Click("#sessions a")
		root.say(post)
		root.Click(allow)
		root.Shows(".markdown", "Posted message 1")
		Expect(onlyQuestion().ID).To(Equal(waiting.ID))
		// Opening it takes three requests: the session, its history and its stream. None is repeated.
		Expect(auditedCallers(plugin.AuditSessionRead)()).To(And(HaveLen(3), HaveEach("user:root@example.com")))
	})

	It("keeps a name with HTML as text", func() {
		const login = `<img src=x onerror="window.owned=1"><b>`
		asker, root := support.signedInAs(login), support.signedInAs("root")
		asker.say(post)
		root.Click(inboxLink)
		root.Shows("#inbox strong", login)
		isInert := func(page tab) {
			GinkgoHelper()
			Expect(page.Eval(`[window.owned, document.querySelector("img, b")]`)).To(Equal(","))
		}
		isInert(root)
		root.Click("#inbox a")
		root.Click("#everybody")
		root.Shows("#sessions small", login)
		root.Shows("#read-only", login)
		isInert(root)
		asker.Click(".card button:not(.primary)")
		asker.Shows(".card.closed", "Denied by user:"+login)
		isInert(asker)
		asker.CheckLayout("long-name")
	})
})
