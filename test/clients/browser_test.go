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

	"github.com/oharness/oharness-operator/test/fakemodel"
)

var _ = Describe("The web chat", Label("browser"), func() {
	var page tab
	var link string

	BeforeEach(func() {
		startHarness()
		link = linkIn(output(0, "", "open", "--no-browser"))
		page = browse(link)
	})

	It("signs in once per link, and leaves neither token nor ticket in the page", func() {
		Expect(link).NotTo(ContainSubstring(token))
		Expect(page.Eval("location.href + JSON.stringify([{...sessionStorage}, {...localStorage}]) + document.cookie")).
			NotTo(Or(ContainSubstring("ticket"), ContainSubstring(token)))
		must(page.Eval("localStorage.clear()"))
		page.Do(chromedp.Navigate("about:blank"), chromedp.Navigate(link))
		page.Shows("#notice", "has been used")
		page.CheckLayout("sign-in")
		page.fill("input", token+kb.Enter)
		page.Has("#prompt")
	})

	It("takes typing, editing, pasting and Tab, and an approval from the keyboard", func() {
		page.Type("one\ntwoo" + kb.Backspace)
		page.Shows("#prompt", "one\ntwo")
		for _, key := range []string{"a", "x", "v", "v"} {
			page.Press(key, kb.ModifierCtrl)
		}
		page.Press(kb.Enter)
		page.Shows(".markdown", "twoone")
		page.Has("#send:enabled")
		page.Press(kb.Tab)
		page.Has("#model:focus")
		page.Press(kb.Tab, kb.ModifierShift)

		page.Type(post + kb.Enter)
		page.Has(".card button")
		page.Press(kb.Tab, kb.ModifierShift)
		page.Press(kb.Tab, kb.ModifierShift)
		page.Shows("button:focus", "Allow")
		page.Press(kb.Enter)
		page.Shows(".markdown", "Posted message 1")
		page.Has("#prompt:focus")
	})

	It("streams Markdown, stops a turn, changes model and plan mode, and picks up after a restart", func() {
		page.say("Status:\n\n| Service | State |\n|---|---|\n| api | **up** |\n\n```\nkubectl get harness\n```")
		page.Shows(".markdown td strong", "up")
		page.Shows("#usage", "tokens in")
		page.Shows("#sessions", "Status:")
		page.say("/sleep 1m")
		page.Has("#stop")
		page.Press(kb.Escape)
		page.Shows(".note", "Turn cancelled")
		page.CheckLayout("chat")

		page.chooseModel("demo/scripted")
		page.Click("#plan")
		Eventually(agent.Sessions).WithArguments(bg, "").
			Should(HaveField("Items", ConsistOf(And(HaveField("PlanMode", true), HaveField("Model", "demo/scripted")))))
		crash(func() { page.Shows("#connection", "Reconnecting") })
		page.say("Back?")
		page.Shows(".markdown", "The demo tool returned: Back?")
		Expect(page.Eval(`document.querySelectorAll(".user").length`)).To(Equal("3"))
	})

	It("keeps a reply that was stopped through a reload, and marks it", func() {
		model := httptest.NewServer(fakemodel.CallsOnly(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = fmt.Fprint(w, `data: {"choices": [{"delta": {"content": "Once upon a"}}]}`+"\n\n")
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		}))
		DeferCleanup(model.Close)
		plugins := fmt.Sprintf(`{"runtimePlugins": [{"id": "model-openai", "config": {"baseURL": %q}}]}`, model.URL)
		crash(func() {
			Expect(os.WriteFile(filepath.Join(home, "plugins.json"), []byte(plugins), 0o600)).To(Succeed())
		})
		page.say("A story, please")
		page.Shows(".markdown", "Once upon a")
		page.Press(kb.Escape)
		page.Shows(".note", "Turn cancelled")
		page.Do(chromedp.Reload())
		page.Shows(".markdown", "Once upon a")
		page.Shows(".reply + .note", "cut off here")
		page.CheckLayout("cut-reply")
	})

	It("connects an app and goes on in the same turn", func() {
		page.say("Mail the team that the release is out.\n" + gmailTools + "\n" + sendMail)
		page.Shows(".card h2", "Connect gmail")
		page.Do(chromedp.Reload())
		page.Shows(".card h2", "Connect gmail")
		page.CheckLayout("connect")
		page.consent()
		page.Shows(".card", "Connected: gmail")
		page.Shows(".markdown", `{"execution":1}`)
		Expect(site.State().Executions).To(HaveLen(1))
	})

	It("adds a note on the page Memory", func() {
		page.Click(`a[href="/pages/memory"]`)
		page.fill("textarea", "<b>Green</b>")
		page.fill("[name=description]", "What Ann drinks")
		page.fill("[name=name]", "tea"+kb.Enter)
		page.Shows("h2", "tea")
		Expect(os.ReadFile(filepath.Join(home, "data", "memory", "notes.json"))).To(ContainSubstring("Green"))
	})

	It("keeps hostile markup as text, and loads nothing", func() {
		var fetched atomic.Int32
		elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { fetched.Add(1) }))
		defer elsewhere.Close()
		page.say(fmt.Sprintf("<img src=%[1]s onerror=\"window.owned=1\">\n\n<script>window.owned=1</script>\n\n"+
			"![pixel](%[1]s/a.png) [a](javascript:alert(1)) <javascript:alert(1)> **end**", elsewhere.URL))
		page.Shows(".markdown strong", "end")
		page.Shows(".markdown", "<script>window.owned=1</script>")
		Expect(page.Eval(`[window.owned, document.querySelector("main :is(img, script, a[href^=java])")]`)).
			To(Equal(","))
		Expect(fetched.Load()).To(BeZero())
		Expect(page.Eval(`(() => { try { document.body.innerHTML = "x" } catch { return "refused" } })()`)).
			To(Equal("refused"))
	})
})
