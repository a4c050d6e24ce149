//go:build browser

package clients_test

import (
	"os"
	"path/filepath"

	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
)

var _ = Describe("The web chat's model and plan mode", Label("browser"), func() {
	var page tab

	BeforeEach(func() {
		startHarness()
		page = signedIn()
	})

	session := func() api.Session { return must(agent.Sessions(bg, "")).Items[0] }
	begin := func() {
		GinkgoHelper()
		page.say("Hello")
		page.Shows("#usage", "tokens in")
		page.Has("#plan:enabled")
	}
	restartWith := func(config string) {
		crash(func() { Expect(os.WriteFile(filepath.Join(home, "config.json"), []byte(config), 0o600)).To(Succeed()) })
	}

	It("start at the harness's model, wherever that is in the list", func() {
		crash(func() {
			const entries = `{"runtimePlugins": [{"id": "demo-model"},
				{"id": "model-openai", "config": {"baseURL": "http://127.0.0.1:1", "models": [{"id": "fake"}]}}]}`
			Expect(os.WriteFile(filepath.Join(home, "plugins.json"), []byte(entries), 0o600)).To(Succeed())
		})
		Expect(must(agent.Models(bg))[0].Default).To(BeFalse())
		page = signedIn()
		page.Shows("#model :checked", "openai/fake")
		page.say("Hello")
		page.Has(".user")
		Expect(session().Model).To(BeEmpty())
	})

	It("follow the harness's model through a restart", func() {
		begin()
		restartWith(`{"model": "demo/scripted"}`)
		page.Shows("#model :checked", "demo/scripted")
	})

	It("do not show a change that the harness did not get", func() {
		begin()
		crash(func() {
			page.Shows("#connection", "Reconnecting")
			page.Click("#plan")
			Expect(page.Eval(`document.getElementById("plan").checked`)).To(Equal("false"))
			page.Shows("#settings-note", "Not changed")
			page.CheckLayout("not-changed")
		})
		page.Click("label:has(#plan)")
		page.Has("#plan:checked")
		Expect(session().PlanMode).To(BeTrue())
	})

	It("leave alone what was changed elsewhere, and show it", func() {
		begin()
		must(agent.UpdateSession(bg, session().ID, api.SessionSettings{PlanMode: new(true)}))
		page.chooseModel("demo/scripted")
		Eventually(session).Should(HaveField("Model", "demo/scripted"))
		Expect(session().PlanMode).To(BeTrue())
		page.Has("#plan:checked")

		must(agent.UpdateSession(bg, session().ID, api.SessionSettings{Model: new(""), PlanMode: new(false)}))
		page.Has("#plan:not(:checked)")
		page.Shows("#model :checked", "openai/fake")
	})

	It("hold a message back that would run with others than were shown", func() {
		page.Click("#plan")
		begin()
		page.fill("#prompt", post)
		// A hidden page does not look for changes, so this one stays unseen until the message is sent.
		must(page.Eval(`Object.defineProperty(document, "hidden", { value: true })`))
		page.chooseModel("demo/scripted") // Its reply comes after that of any look which is under way.
		must(agent.UpdateSession(bg, session().ID, api.SessionSettings{PlanMode: new(false)}))
		page.fill("#prompt", kb.Enter)
		page.Shows("#notice", "was not sent")
		page.Has("#plan:not(:checked)")
		page.Shows("#prompt", post)
	})

	It("say which change waits for the next turn", func() {
		page.say("/sleep 1m")
		page.Has("#stop")
		page.chooseModel("demo/scripted")
		page.Shows("#settings-note", "next turn")
	})
})
