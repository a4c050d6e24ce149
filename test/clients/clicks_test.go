//go:build browser

package clients_test

import (
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// The system counts two clicks as a double-click only if the pointer keeps still, so both counts occur.
var _ = DescribeTableSubtree("A second click in the web chat", Label("browser"), func(count int64) {
	var page tab

	BeforeEach(func() {
		startHarness()
		page = signedIn()
	})

	// clickTwice clicks a control, and 200 ms later the one that has taken its place.
	clickTwice := func(selector string, replaced func()) {
		GinkgoHelper()
		click := page.Click(selector)
		replaced()
		underPointer := fmt.Sprintf("document.elementFromPoint(%f, %f).tagName", click.X, click.Y)
		Eventually(page.Eval).WithArguments(underPointer).Should(Equal("BUTTON"))
		click.Time = click.Time.Add(200 * time.Millisecond)
		click.Count = count
		page.Send(click)
	}

	It("does not allow the next call", func() {
		page.say(strings.Repeat("-\n", 25) + post + "\n" + strings.Replace(post, "ops", "all", 1))
		clickTwice(".card button.primary", func() { page.Shows(".card pre", `"all"`) })
		page.Click(".card button:not(.primary)")
		page.Shows(".markdown", "the person denied it")
	})

	It("does not stop the turn that the first has sent", func() {
		page.fill("#prompt", post)
		clickTwice("#send", func() { page.Has("#stop") })
		page.Click(".card button.primary")
		page.Shows(".markdown", "Posted message 1")
	})

	It("does not delete the next note", func() {
		for _, name := range []string{"a", "b", "c", "d"} {
			remember(name, "Text")
		}
		page.Click(`a[href="/pages/memory"]`)
		const deleteFirst = "form + form button"
		page.Click(deleteFirst) // From here on a line at the top tells the outcome, and the notes keep their places.
		page.Shows("article", "3 of at most")
		clickTwice(deleteFirst, func() { page.Shows("article", "2 of at most") })
		page.fill("textarea", " more")
		page.Click("form button")
		Eventually(storedNotes).
			Should(And(ContainSubstring(`"c"`), ContainSubstring("Text more"), ContainSubstring(`"d"`)))
	})
}, Entry("as a double-click", int64(2)), Entry("as a click of its own", int64(1)))
