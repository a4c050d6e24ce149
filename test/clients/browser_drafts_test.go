//go:build browser

package clients_test

import (
	"net/http"
	"os"
	"path/filepath"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("The web chat's drafts", Label("browser"), func() {
	BeforeEach(startHarness)

	It("get back a new session's first message whose attachments a reload has taken", func() {
		page, front := signedInThroughIngress()
		file := filepath.Join(GinkgoT().TempDir(), "notes.txt")
		Expect(os.WriteFile(file, []byte("notes"), 0o600)).To(Succeed())
		page.ChooseFiles("#attach", file)
		page.Shows(".attachments", "notes.txt")
		front.inject(fault{requests: "^PUT", status: http.StatusBadGateway})
		page.say("See the notes")
		page.Shows("#queue", "Sending")
		// The page asks before it is left with files. This stands for the person's yes.
		must(page.Eval(`BeforeUnloadEvent.prototype.preventDefault = () => {}, true`))
		page.Do(chromedp.Reload())
		page.Shows("#notice", "attach them")
		page.showsExactly("#prompt", "See the notes")
		page.Has("#model:enabled")
		page.Click("#new")
		page.showsExactly("#prompt", "See the notes")
	})

	It("do not repeat a first message that goes on its way after a new sign-in", func() {
		page, front := signedInThroughIngress()
		front.inject(fault{requests: "^PUT", status: http.StatusBadGateway})
		page.say("First")
		page.Shows("#queue", "Sending")
		must(page.Eval(`Object.keys(localStorage).filter(k => k.includes("-key")).map(k => localStorage[k] = "ended")`))
		page.Do(chromedp.Reload())
		page.Has("#token")
		front.heal()
		page.fill("#token", token+kb.Enter)
		page.showsExactly(".markdown", "You said: First")
		page.showsExactly("#prompt")
	})
})
