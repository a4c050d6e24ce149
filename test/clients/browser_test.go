//go:build browser

package clients_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("The web chat", Label("browser"), func() {
	var page tab
	var link string

	BeforeEach(func() {
		standalone()
		link = linkIn(output(0, "", "open", "--no-browser"))
		page = browse(link)
	})

	It("signs in once per link, and leaves neither token nor ticket in the page", func() {
		Expect(link).NotTo(ContainSubstring(token))
		Expect(page.eval("location.href + JSON.stringify({...sessionStorage}) + document.cookie")).NotTo(Or(ContainSubstring("ticket"), ContainSubstring(token)))
		must(page.eval("sessionStorage.clear()"))
		page.do(chromedp.Navigate("about:blank"), chromedp.Navigate(link))
		page.shows("#notice", "has been used")
		page.look("sign-in")
		page.do(chromedp.SendKeys(chromedp.CSS("input"), token+kb.Enter), chromedp.WaitVisible(chromedp.CSS("#prompt")))
	})

	It("streams Markdown, stops a turn, changes model and plan mode, and picks up after a restart", func() {
		page.say("Status:\n\n| Service | State |\n|---|---|\n| api | **up** |\n\n```\nkubectl get harness\n```")
		page.shows(".markdown td strong", "up")
		page.shows("#usage", "tokens in")
		page.shows("#sessions", "Status:")
		page.say("/sleep 1m")
		page.do(chromedp.WaitVisible(chromedp.CSS("#stop")), chromedp.KeyEvent(kb.Escape))
		page.shows(".note", "Turn cancelled")
		page.look("chat")

		page.do(chromedp.SetValue(chromedp.CSS("#model"), "demo/scripted"))
		page.click("#plan")
		Eventually(agent.Sessions).WithArguments(bg, "").Should(HaveField("Items", ConsistOf(And(HaveField("PlanMode", true), HaveField("Model", "demo/scripted")))))
		crash(func() { page.shows("#notice", "Reconnecting") })
		page.say("Back?")
		page.shows(".markdown", "The demo tool returned: Back?")
		Expect(page.eval(`document.querySelectorAll(".user").length`)).To(Equal("3"))
	})

	It("shows exactly what will run, keeps a card through a reload, and allows or denies", func() {
		page.say(`/call demo_connector_post {"channel": "ops", "text": "pay \u202e100"}`)
		page.shows(".card pre", `pay \u{202e}100`)
		page.do(chromedp.Reload())
		page.shows(".card h2", "demo_connector_post")
		page.look("approval")
		page.do(chromedp.SendKeys(chromedp.CSS(".card button.primary"), kb.Enter))
		page.shows(".markdown", "Posted message 1")
		page.click(".call summary")
		page.shows(".call pre", "Posted message 1")
		page.say(post)
		page.click(".card button:not(.primary)")
		page.shows(".markdown", "the person denied it")
	})

	It("connects an app and goes on in the same turn", func() {
		page.say("Mail the team that the release is out.\n" + gmailTools + "\n" + sendMail)
		page.shows(".card h2", "Connect gmail")
		page.do(chromedp.Reload())
		page.shows(".card h2", "Connect gmail")
		page.look("connect")
		page.consent()
		page.shows(".card", "Connected: gmail")
		page.shows(".markdown", `{"execution":1}`)
		Expect(site.State().Executions).To(HaveLen(1))
	})

	It("shows plugins beside bundles, and acts on the memory page", func() {
		page.click(`a[href="/context"]`)
		page.shows("article", "failed: NotFound in resolve")
		page.shows("article", "House style")
		page.look("context")
		page.click(`a[href="/pages/memory"]`)
		page.do(chromedp.SendKeys(chromedp.CSS("textarea"), "<b>Green</b>"), chromedp.SendKeys(chromedp.CSS("[name=description]"), "What Ann drinks"),
			chromedp.SendKeys(chromedp.CSS("[name=name]"), "tea"+kb.Enter))
		page.shows("h2", "tea")
		page.look("memory")
		Expect(os.ReadFile(filepath.Join(home, "data", "memory", "notes.json"))).To(ContainSubstring("Green"))
		page.click("form + form button")
		page.shows("article", "0 of at most")
	})

	It("keeps hostile markup as text, and loads nothing", func() {
		var fetched atomic.Int32
		elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { fetched.Add(1) }))
		defer elsewhere.Close()
		page.say(fmt.Sprintf("<img src=%[1]s onerror=\"window.owned=1\">\n\n<script>window.owned=1</script>\n\n![pixel](%[1]s/a.png) [a](javascript:alert(1)) <javascript:alert(1)> **end**", elsewhere.URL))
		page.shows(".markdown strong", "end")
		page.shows(".markdown", "<script>window.owned=1</script>")
		Expect(page.eval(`[window.owned, document.querySelector("main :is(img, script, a[href^=java])")]`)).To(Equal(","))
		Expect(fetched.Load()).To(BeZero())
		Expect(page.eval(`(() => { try { document.body.innerHTML = "x" } catch { return "refused" } })()`)).To(Equal("refused"))
	})
})
