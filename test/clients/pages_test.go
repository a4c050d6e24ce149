//go:build browser

package clients_test

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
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
		page = signedIn()
		page.Click(`a[href="/pages/memory"]`)
		page.fill(tea+"textarea", ", hot")
	})

	saveCoffee := func() {
		GinkgoHelper()
		page.fill(coffee+"[name=description]", " on coffee"+kb.Enter)
		page.Shows("[role=status]", "Done")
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
		page.Has("#notice")
		page.Shows(tea+"textarea", "Green, hot")
		page.Shows(".conflict", "Oolong")
		Expect(storedNotes()).To(ContainSubstring("Oolong"))
		page.checkLayout("conflict")
		page.Click(".conflict button")
		Eventually(storedNotes).Should(ContainSubstring("Green, hot"))
	})

	It("keeps an edit whose note has gone, until it is discarded", func() {
		useMemory(`{"action": "delete", "name": "tea"}`)
		saveCoffee()
		page.Shows(tea+"textarea", "Green, hot")
		page.Click(".conflict button")
		page.Has(`article:not(:has([value="tea"]))`)
	})
})

var _ = Describe("The page Context", Label("browser"), func() {
	It("begins with the warnings", func() {
		startHarness()
		page := browse(linkIn(output(0, "", "open", "--no-browser")))
		page.Click(`a[href="/context"]`)
		page.Shows("h1 + .warning", "cannot be loaded, and is skipped")
		page.checkLayout("warnings")
	})
})
