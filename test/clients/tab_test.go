//go:build browser

package clients_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

type tab struct{ ctx context.Context } //nolint:containedctx // That is how chromedp names a tab.

// browse opens a sign-in link in a Chromium that lasts until the test ends.
func browse(link string) tab {
	GinkgoHelper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(must(exec.LookPath("chromium"))), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	limited, stop := context.WithTimeout(bg, 2*time.Minute)
	DeferCleanup(stop)
	allocator, closeBrowser := chromedp.NewExecAllocator(limited, options...)
	DeferCleanup(closeBrowser)
	ctx, closeTab := chromedp.NewContext(allocator)
	DeferCleanup(closeTab)
	t := tab{ctx}
	t.do(chromedp.Navigate(link), chromedp.WaitVisible(chromedp.CSS("#prompt")))
	return t
}

func (t tab) do(steps ...chromedp.Action[chromedp.Void]) {
	GinkgoHelper()
	Expect(chromedp.Do(t.ctx, steps...)).To(Succeed())
}

func (t tab) eval(script string) (string, error) {
	return chromedp.Run(t.ctx, chromedp.Evaluate[string]("String("+script+")"))
}

func (t tab) shows(selector, text string) {
	GinkgoHelper()
	Eventually(t.eval).WithArguments(fmt.Sprintf("[...document.querySelectorAll(%q)].map(e => e.innerText)", selector)).Should(ContainSubstring(text))
}

func (t tab) click(selector string) {
	GinkgoHelper()
	t.do(chromedp.Click(chromedp.CSS(selector)))
}

func (t tab) say(text string) {
	GinkgoHelper()
	t.do(chromedp.WaitVisible(chromedp.CSS("#send:enabled")))
	must(t.eval(fmt.Sprintf(`document.getElementById("prompt").value = %q`, text)))
	t.do(chromedp.SendKeys(chromedp.CSS("#prompt"), kb.Enter))
}

// look checks that the page fits a phone, and keeps pictures of it in $SCREENSHOTS.
func (t tab) look(name string) {
	GinkgoHelper()
	for _, view := range []struct {
		width, height int64
		scheme        string
	}{{390, 720, "dark"}, {1100, 640, "light"}} {
		t.do(chromedp.EmulateViewport(view.width, view.height))
		must(chromedp.Call(t.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: view.scheme}}}))
		Expect(t.eval(`[document.body, document.getElementById("main")].every(e => e.scrollWidth <= innerWidth)`)).To(Equal("true"))
		if dir := os.Getenv("SCREENSHOTS"); dir != "" {
			Expect(os.WriteFile(filepath.Join(dir, name+"-"+view.scheme+".png"), must(chromedp.Run(t.ctx, chromedp.CaptureScreenshot())), 0o600)).To(Succeed())
		}
	}
}

// consent clicks Connect on the card, and Allow on the page that this opens.
func (t tab) consent() {
	GinkgoHelper()
	opened := chromedp.WaitNewTarget(t.ctx, func(info *target.Info) bool { return strings.Contains(info.URL, "/consent/") })
	t.click(".card button.primary")
	var id target.ID
	Eventually(opened).Should(Receive(&id))
	ctx, closeTab := chromedp.NewContext(t.ctx, chromedp.WithTargetID(id))
	defer closeTab()
	Expect(tab{ctx}.eval("window.opener")).To(Equal("null"))
	tab{ctx}.click("#allow")
	tab{ctx}.shows("#done", "Connected") // A tab that closes sooner may not send its form.
}
