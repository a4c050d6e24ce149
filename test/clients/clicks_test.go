//go:build browser

package clients_test

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/test/browser"
)

// The system counts two clicks as a double-click only if the pointer keeps still, so both counts occur.
var _ = DescribeTableSubtree("A second click in the web chat", Label("browser", "cards"), func(count int64) {
	var page tab

	BeforeEach(func() {
		startHarness()
		page = signedIn()
	})

	clickAgain := func(click browser.Click) {
		GinkgoHelper()
		click.Time = click.Time.Add(200 * time.Millisecond)
		click.Count = count
		page.Send(click)
	}

	// clickTwice clicks a control, and 200 ms later the one that has taken its place.
	clickTwice := func(selector string, replaced func()) {
		GinkgoHelper()
		click := page.Click(selector)
		replaced()
		underPointer := fmt.Sprintf("document.elementFromPoint(%f, %f).closest('button')?.tagName", click.X, click.Y)
		Eventually(page.Eval).WithArguments(underPointer).Should(Equal("BUTTON"))
		clickAgain(click)
	}

	It("does not allow the next call", func() {
		page.say(strings.Repeat("-\n", 25) + post + "\n" + strings.Replace(post, "ops", "all", 1))
		clickTwice(".card button.primary", func() { page.Shows(".card .target dd", "all") })
		page.Click(".card button:not(.primary)")
		page.Shows(".markdown", "the person denied it")
	})

	It("does not stop the turn that the first has sent", func() {
		page.fill("#prompt", post)
		clickTwice("#send", func() { page.Has("#stop") })
		page.Click(".card button.primary")
		page.Shows(".markdown", "Posted message 1")
	})

	It("does not confirm the deletion that the first has asked for", func() {
		remember("tea", "Green")
		page.Click(`a[href="/pages/memory"]`)
		click := page.Click("form + form button")
		page.InView(".confirmation .danger")
		const box = `document.querySelector(".confirmation .danger").getBoundingClientRect().`
		click.X = must(strconv.ParseFloat(must(page.Eval(box+"x + 10")), 64))
		click.Y = must(strconv.ParseFloat(must(page.Eval(box+"y + 10")), 64))
		clickAgain(click)
		page.Click("#keep")
		page.Lacks(".confirmation")
		Expect(storedNotes()).To(ContainSubstring("Green"))
	})
}, Entry("as a double-click", int64(2)), Entry("as a click of its own", int64(1)))
