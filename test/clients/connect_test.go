//go:build browser

package clients_test

import (
	"strings"

	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/test/browser"
	"github.com/oharness/oharness-operator/test/fakecomposio"
)

// openConsent clicks the card's button, and returns the provider's page that this opens.
func (t tab) openConsent() browser.Tab {
	GinkgoHelper()
	isConsent := func(info *target.Info) bool { return strings.Contains(info.URL, "/consent/") }
	opened := chromedp.WaitNewTarget(t.Context, isConsent)
	t.Click(allowButton)
	var id target.ID
	Eventually(opened).Should(Receive(&id))
	ctx, closeTab := chromedp.NewContext(t.Context, chromedp.WithTargetID(id))
	DeferCleanup(closeTab)
	provider := browser.Tab{Context: ctx}
	Expect(provider.Eval("window.opener")).To(Equal("null"))
	return provider
}

// consent clicks Connect on the card, and Allow on the page that this opens.
func (t tab) consent() {
	GinkgoHelper()
	allowAt(t.openConsent())
}

// allowAt consents, and closes the provider's tab.
func allowAt(provider browser.Tab) {
	GinkgoHelper()
	provider.Click("#allow")
	provider.Shows("#done", "Connected") // A tab that closes sooner may not send its form.
	Expect(chromedp.Cancel(provider.Context)).To(Succeed())
}

var _ = Describe("Connecting an app in the web chat", Label("browser", "cards"), func() {
	var page tab

	BeforeEach(func() {
		startHarness()
		page = signedIn()
		page.sayAtOnce("Mail the team that the release is out.\n" + gmailTools + "\n" + sendMail)
		page.Shows(".card h2", "Connect gmail")
	})

	It("gives a fresh link after a failed consent, and goes on in the same turn", func() {
		page.Do(chromedp.Reload())
		page.Shows(".card h2", "Connect gmail")
		page.CheckLayout("connect")
		first := page.openConsent()
		failedLink := must(first.Eval("location.href"))
		Expect(chromedp.Cancel(first.Context)).To(Succeed())
		site.Change(func(state *fakecomposio.State) { state.Accounts[0].Status = "FAILED" })
		page.Shows(allowButton, "Try again")
		page.CheckLayout("connect-waiting")

		second := page.openConsent()
		Expect(second.Eval("location.href")).NotTo(Equal(failedLink))
		allowAt(second)
		page.Shows(".card.closed", "Connected: gmail")
		page.Has("#prompt:focus")
		page.Shows(".markdown", `{"execution":1}`)
		Expect(site.State().Executions).To(HaveLen(1))
	})

	It("notices a consent in the tab that an earlier card has opened, before a restart", func() {
		earlier := page.openConsent()
		crash(func() {})
		page.Shows(".card.closed", "Interrupted by a restart: gmail")
		page.Shows(".card h2", "Connect gmail")
		allowAt(earlier)
		page.Shows(".card.closed", "Connected: gmail")
		Expect(site.State().Accounts).To(HaveLen(1))
	})
})
