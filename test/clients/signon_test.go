//go:build browser

package clients_test

import (
	"net/http"
	"path/filepath"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/client"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/test/browser"
)

var _ = Describe("Sign-on in the web chat", Label("browser", "team"), func() {
	const foreign = "not begun in this tab, or has been used"
	var support *team

	BeforeEach(func() { support = startTeam() })

	It("is finished only by the tab that began it, and only once", func() {
		support.front.inject(fault{requests: "^GET /web/callback", status: http.StatusBadGateway})
		ann := support.visit()
		ann.Click("#sign-on")
		ann.logInAtIssuer("ann")
		ann.Shows("body", "upstream failed")
		callback := ann.address()
		Expect(callback).To(ContainSubstring("/web/callback?code="))
		support.front.heal()

		other := tab{ann.NewTab(callback)}
		other.Shows("#notice", foreign)
		other.isSignedOut()
		stranger := support.visit()
		stranger.Click("#sign-on")
		stranger.Has("[name=login]")
		stranger.goTo(callback)
		stranger.Shows("#notice", foreign)
		stranger.isSignedOut()
		Expect(auditedCallers(plugin.AuditSignIn)()).To(BeEmpty())

		ann.goTo(callback)
		ann.isSignedInAs("ann")
		Expect(ann.address()).To(Equal(support.url + "/"))
		Expect(ann.Eval("sessionStorage.length")).To(Equal("0"))
		other.isSignedInAs("ann")
		ann.Click("#sign-out")
		ann.isSignedOut()
		ann.goTo(callback)
		ann.Shows("#notice", foreign)
		ann.isSignedOut()
		Eventually(auditedCallers(plugin.AuditSignIn)).Should(HaveExactElements(annName))
	})

	It("signs out in every tab, and gives the next person nothing of the last", func() {
		first := support.signedInAs("ann")
		first.say("My review")
		first.Shows(".markdown", "You said: My review")
		copied := &client.Client{URL: server.API, Token: must(first.Eval(`localStorage["oharness-person-key"]`))}
		Expect(copied.Sessions(bg, "")).To(HaveField("Items", HaveLen(1)))
		second := tab{first.NewTab(first.address())}
		second.Shows(".markdown", "You said: My review")
		support.front.inject(fault{requests: "^PUT", status: http.StatusServiceUnavailable})
		second.say("Unsent")
		support.front.awaitRepeat()
		second.Type("A draft")

		first.Click("#sign-out")
		first.Shows("#news", "You have signed out.")
		second.isSignedOut()
		Expect(second.address()).To(Equal(support.url + "/"))
		Expect(copied.Sessions(bg, "")).Error().To(HaveField("Code", api.CodeUnauthorized))
		support.front.heal()
		first.signInAs("bob") // The issuer remembers ann, and asks all the same.
		second.isSignedInAs("bob")
		second.say("Mine")
		second.showsExactly(".markdown", "You said: Mine")
		second.Shows("#sessions", "Mine")
		Expect(second.Eval("document.body.innerText + JSON.stringify([{...localStorage}, {...sessionStorage}])")).
			NotTo(MatchRegexp("My review|Unsent|A draft"))
		for _, session := range must(agent.Sessions(bg, "")).Items {
			Expect(agent.Turns(bg, session.ID, "")).To(HaveField("Items", HaveLen(1)))
		}
		Eventually(auditedCallers(plugin.AuditSignOut)).Should(HaveExactElements(annName))

		support.front.inject(fault{requests: "/web/sign-out", status: http.StatusBadGateway})
		second.Click("#sign-out")
		second.Shows("#news", "The harness could not be told")
		first.isSignedOut()
	})

	It("says that it has ended, and leads back to the session", func() {
		ann := support.signedInAs("ann")
		ann.say("Hello")
		ann.Shows(".markdown", "You said: Hello")
		session := ann.address()
		ann.fill("#prompt", "A draft")
		idle := tab{ann.NewTab(support.url + "/pages/memory")}
		idle.Shows("h1", "Memory")
		writeHome("token", "another-token")
		for _, page := range []tab{ann, idle} {
			page.Shows("#news", "Your sign-in has ended")
			page.isSignedOut()
		}
		ann.CheckLayout("sign-on")
		ann.Has("#sign-on:focus")
		ann.Press(kb.Enter) // The issuer remembers her, and asks nothing.
		ann.Shows(".markdown", "You said: Hello")
		Expect(ann.address()).To(Equal(session))
		ann.Shows("#prompt", "A draft")
		idle.Shows("h1", "Memory")

		editHome("config.json", `"group:staff", `, "")
		rollOut()
		ann.Shows("#news", annName+" is not among the users")
		ann.isSignedOut()
	})

	It("says why it has failed, and lets the person try another account", func() {
		page := support.visit()
		page.Click("#sign-on")
		page.Click(`a[href$="/abort"]`)
		page.Shows("#notice", "The sign-in was cancelled")
		page.Click("#sign-on")
		page.logInAtIssuer("guest")
		page.Shows("#notice", "user:guest@example.com is not among the users")
		page.isSignedOut()
		page.CheckLayout("unlisted")
		page.signInAs("ann")

		support.issuer.Kill()
		rollOut()
		page.say("Still here")
		page.Shows(".markdown", "You said: Still here")
		page.Click("#sign-out")
		page.Click("#sign-on")
		page.Shows("#notice", "The sign-on service cannot be reached")
	})

	It("links to the public address from any other, where the token still opens the chat", func() {
		page := tab{browser.Open(server.API + "/context")}
		page.Has(`a#sign-on[href="` + support.url + `/context"]`)
		page.Click("summary")
		page.CheckLayout("other-origin")
		page.fill("input", token+kb.Enter)
		page.showsExactly("#caller > *", "token", "admin", "Sign out")
		page.Click("#sign-out")
		page.Click("a#sign-on")
		page.Has("button#sign-on")
	})

	It("is not offered to a team of keys, whose admin has an inbox all the same", func() {
		writeHome("config.json", `{"model": "openai/fake", "access": {"users": ["key:ci"], "keysDir": "`+
			filepath.Join(home, "keys")+`"}}`)
		rollOut()
		page := tab{browser.Open(server.API)}
		page.Has("input:focus")
		page.lacks("#sign-on")
		page.Type(token + kb.Enter)
		page.Has(`a[href="/inbox"]`)

		writeHome("config.json", `{"model": "openai/fake"}`)
		rollOut()
		page.Do(chromedp.Reload())
		page.Has("#prompt")
		page.lacks(`#caller, #everybody, a[href="/inbox"]`)
	})
})

var _ = Describe("Sign-on below a path", Label("browser", "team"), func() {
	It("leads back to the page that was asked for, and stays below the path", func() {
		support := startTeamBelow("/agents/support")
		page := tab{browser.Open(support.url + "/pages/memory")}
		page.signInAs("ann")
		page.Shows("h1", "Memory")
		Expect(page.address()).To(Equal(support.url + "/pages/memory"))
		page.Click("#sign-out")
		page.Shows("#news", "You have signed out.")
		Expect(page.address()).To(Equal(support.url + "/"))
		Eventually(auditedCallers(plugin.AuditSignOut)).Should(HaveExactElements(annName))
	})
})

var _ = Describe("Sign-in with the token", Label("browser"), func() {
	It("words a wrong one for a person, and holds for every tab until a sign-out", func() {
		startHarness()
		page := tab{browser.Open(server.API + "/context")}
		page.Has("#token:focus")
		for _, wrong := range []string{"open-barley", "sésame€"} {
			page.Insert(wrong)
			page.Press(kb.Enter)
			page.showsExactly(
				"#notice, #token",
				"That is not this harness's token. Check that you have copied all of it.",
			)
		}
		page.CheckLayout("wrong-token")
		page.Type(token + kb.Enter)
		page.Shows("h1", "Context")
		Expect(page.Eval("JSON.stringify([{...localStorage}, {...sessionStorage}])")).NotTo(ContainSubstring(token))

		other := tab{page.NewTab(server.API + "/pages/memory")}
		other.fill("textarea", "A draft")
		third := tab{page.NewTab(server.API + "/context#ticket=" + must(agent.Ticket(bg)).Code)}
		third.Shows("h1", "Context")
		other.Shows("textarea:focus", "A draft")
		third.Click("#sign-out")
		for _, each := range []tab{page, other, third} {
			each.Has("#token")
		}
		Expect(other.Eval("JSON.stringify({...sessionStorage})")).NotTo(ContainSubstring("A draft"))
	})
})
