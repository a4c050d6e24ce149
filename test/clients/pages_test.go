//go:build browser

package clients_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/test/browser"
	"github.com/oharness/oharness-operator/test/fakecomposio"
)

// useMemory has the agent call its memory tool.
func useMemory(input string) {
	GinkgoHelper()
	session := must(agent.CreateSession(bg, api.SessionSettings{}))
	request := api.TurnRequest{Text: "/call memory " + input, Interactive: true}
	for event, err := range agent.Stream(bg, session.ID, request) {
		Expect(err).NotTo(HaveOccurred())
		Expect(event.IsError).To(BeFalse(), event.Text)
		if event.Type == api.EventInteractionOpened {
			must(agent.Answer(bg, event.Interaction.ID, api.ActionAllow))
		}
	}
}

func remember(name, text string) {
	GinkgoHelper()
	useMemory(fmt.Sprintf(`{"action": "save", "name": %q, "description": "A note", "text": %q}`, name, text))
}

// signedInAt opens a page of the running harness by its address.
func signedInAt(path string) tab {
	GinkgoHelper()
	return tab{browser.Open(server.API + path + "#ticket=" + must(agent.Ticket(bg)).Code)}
}

func storedNotes() string {
	return string(must(os.ReadFile(filepath.Join(home, "data", "memory", "notes.json"))))
}

var _ = Describe("A plugin's page", Label("browser"), func() {
	const (
		coffee  = `form:has([value="coffee"]):has(textarea) `
		tea     = `form:has([value="tea"]):has(textarea) `
		newNote = "section:last-of-type "
	)
	var page tab

	BeforeEach(func() {
		startHarness()
		remember("coffee", "Black")
		remember("tea", "Green")
		page = signedInAt("/pages/memory")
		page.fill(tea+"textarea", ", hot")
	})

	saveCoffee := func() {
		GinkgoHelper()
		page.fill(coffee+"[name=description]", " on coffee"+kb.Enter)
		page.Shows("#page-status", "Done")
	}

	It("keeps the edits in other forms, and the focus, through an action", func() {
		page.fill(newNote+"textarea", "Half a thought")
		saveCoffee()
		page.Shows(tea+"textarea", "Green, hot")
		page.Shows(newNote+"textarea", "Half a thought")
		page.Has(coffee + "[name=description]:focus")
		page.Click(tea + "button")
		Eventually(storedNotes).Should(ContainSubstring("Green, hot"))
	})

	It("keeps an edit whose note has changed, and replaces the newer text only when told to", func() {
		remember("tea", "Oolong")
		saveCoffee()
		page.Shows(tea+"textarea", "Green, hot")
		page.Click(tea + "button")
		page.Shows("#notice", "has changed since")
		page.showsExactly("#page-status")
		page.Shows(tea+"textarea", "Green, hot")
		page.Shows(".conflict", "Oolong")
		Expect(storedNotes()).To(ContainSubstring("Oolong"))
		page.CheckLayout("conflict")
		page.Click(".conflict button")
		Eventually(storedNotes).Should(ContainSubstring("Green, hot"))
	})

	It("asks before it deletes, and keeps an edit whose note has gone until it is discarded", func() {
		page.Type(kb.Tab + kb.Tab + kb.Enter)
		page.Shows("#confirmation", `Delete the note "tea"?`)
		page.Has("#keep:focus")
		page.CheckLayout("memory-delete")
		page.Press(kb.Escape)
		page.Shows("button:focus", "Delete")
		Expect(storedNotes()).To(ContainSubstring("Green"))
		page.Press(kb.Enter)
		page.Has("#keep:focus")
		page.Type(kb.Tab + kb.Enter)
		page.Shows(".conflict", "no longer on the page")
		Expect(storedNotes()).NotTo(ContainSubstring("Green"))
		page.Shows(tea+"textarea", "Green, hot")
		page.Click(".conflict button")
		page.Has(`article:not(:has([value="tea"]))`)
	})
})

var _ = Describe("The page Memory", Label("browser"), func() {
	It("says how sync stands, and loses nothing to a slow link or a new sign-in", func() {
		const newNote = "section:last-of-type "
		startHarness()
		editHome("plugins.json", `{"id": "demo-tool"}`, `{"id": "memory", "config": {"sync": true}}`)
		rollOut()
		remember("tea", "Green")
		page, front := signedInBelow("/agents/support")
		page.Click(`a[href="/agents/support/pages/memory"]`)
		page.Shows("article", "In step with the gateway")
		page.CheckLayout("memory")

		site.Down.Store(true)
		front.slowDown(slowLink)
		page.fill("textarea", ", hot")
		page.Press(kb.Tab)
		page.Press(kb.Enter)
		page.Press(kb.Tab, kb.ModifierShift)
		page.Type(" and sweet")
		page.Shows(".warning", "Not in step")
		page.Shows("textarea", "Green, hot and sweet")
		page.lacks(".conflict")
		front.slowDown(0)

		page.fill(newNote+"textarea", "Half a thought")
		writeHome("token", "another-token")
		page.Shows("#news", "Your sign-in has ended")
		page.Has("#token:focus")
		page.Type("another-token" + kb.Enter)
		page.Shows(newNote+"textarea", "Half a thought")
		page.fill("[name=description]", kb.Enter)
		Eventually(storedNotes).Should(ContainSubstring("Green, hot and sweet"))

		server.Kill()
		page.fill(newNote+"[name=name]", "idea"+kb.Enter)
		page.Shows("#notice", "cannot be reached")
		page.Shows(newNote+"textarea", "Half a thought")
	})
})

var _ = Describe("The page Connections", Label("browser"), func() {
	It("leads out of several accounts", func() {
		startHarness()
		for _, app := range []string{"gmail", "gmail", "slack"} {
			site.Connect("ann", app)
		}
		page := signedInAt("/pages/connections")
		page.Shows(".warning", "2 accounts are connected")
		page.CheckLayout("connections")
		page.Click(".warning + form button")
		page.Click(".confirmation .danger")
		page.Shows("#page-status", "Done")
		page.lacks(".warning")
		page.Has("#main:focus")
		Expect(site.State().Accounts).To(HaveExactElements(
			HaveField("Status", fakecomposio.Deleted), HaveField("Status", "ACTIVE"), HaveField("Status", "ACTIVE")))
	})
})

var _ = Describe("The page Context", Label("browser"), func() {
	It("begins with what is wrong, and shows all that the model is told and may use", func() {
		startHarness()
		long := strings.Repeat("long", 15)
		writeHome("skills/"+long+"/SKILL.md", "---\nname: "+long+"\ndescription: <b>Bold</b>\n---\nText")
		writeHome("config.json", `{"model": "openai/fake", "fallbackModels": ["openai/other"],
			"instructions": "Answer briefly.", "budgets": [{"period": "month", "tokens": 100000}],
			"permissions": {"deny": ["demo_connector_post"], "allow": ["memory(read/*)"]}}`)
		rollOut()
		remember("tea", "Green")
		page := signedInAt("/context")
		page.Shows("header + .warning", "cannot be loaded, and is skipped")
		page.Shows(".warning", `The plugin "nobody" is not running. This harness has no such plugin. Check its id`)
		page.Shows("#context-models", "fallback 1")
		page.Shows("#context-models .badge", "Ready")
		page.Shows("#context-budgets", "tokens used")
		for _, text := range []string{"Answer briefly.", long + ": <b>Bold</b>", "- tea: A note", "Today is"} {
			page.Shows("#context-instructions", text)
		}
		page.Shows("#context-tools li:has(.bad)", "By the rule demo_connector_post")
		page.Shows("#context-bundles", "House style")
		page.CheckLayout("context")
		page.Press(kb.End)
		page.InView("#context-bundles")
		page.InView("h1")
		page.Screenshot("context-end")
	})
})
