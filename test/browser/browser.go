//go:build browser || e2e

// Package browser lets a spec use a page in Chromium as a person does. All input is real key and mouse events; scripts
// only look.
package browser

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
)

// PlainHost is a name for 127.0.0.1 under which a page on plain HTTP is no secure context.
const PlainHost = "ingress"

// PublicHost is a name for 127.0.0.1 that a harness does not take for an internal one. Any certificate will do for it.
// No other name resolves, so a page gets nothing from elsewhere, such as a web font.
const PublicHost = "support.example.com"

// Tab is one tab of a browser.
type Tab struct {
	Context context.Context //nolint:containedctx // That is how chromedp names a tab.
}

// Open shows a link in a Chromium that lasts until the spec ends.
func Open(link string) Tab {
	ginkgo.GinkgoHelper()
	program, err := exec.LookPath("chromium")
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU,
		chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true), chromedp.IgnoreCertErrors,
		chromedp.Flag("host-resolver-rules",
			"MAP "+PlainHost+" 127.0.0.1, MAP "+PublicHost+" 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	limited, stop := context.WithTimeout(context.Background(), 4*time.Minute)
	ginkgo.DeferCleanup(stop)
	allocator, closeBrowser := chromedp.NewExecAllocator(limited, options...)
	ginkgo.DeferCleanup(closeBrowser)
	return openTab(allocator, link)
}

// NewTab shows a link in another tab of the same browser.
func (t Tab) NewTab(link string) Tab {
	ginkgo.GinkgoHelper()
	return openTab(t.Context, link)
}

func openTab(parent context.Context, link string) Tab {
	ginkgo.GinkgoHelper()
	ctx, closeTab := chromedp.NewContext(parent)
	ginkgo.DeferCleanup(closeTab)
	tab := Tab{ctx}
	// A window without a screen never gets the focus by itself.
	focused := emulation.SetFocusEmulationEnabledParams{Enabled: true}
	_, err := chromedp.Call(ctx, emulation.SetFocusEmulationEnabled, focused)
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	tab.Resize(Laptop)
	tab.Do(chromedp.Navigate(link))
	return tab
}

// Do runs steps that must succeed.
func (t Tab) Do(steps ...chromedp.Action[chromedp.Void]) {
	ginkgo.GinkgoHelper()
	gomega.Expect(chromedp.Do(t.Context, steps...)).To(gomega.Succeed())
}

// Eval returns the value of an expression, as text.
func (t Tab) Eval(expression string) (string, error) {
	return chromedp.Run(t.Context, chromedp.Evaluate[string]("String("+expression+")"))
}

// Has waits until a visible element matches the selector.
func (t Tab) Has(selector string) {
	ginkgo.GinkgoHelper()
	visible := fmt.Sprintf("[...document.querySelectorAll(%q)].some(e => e.checkVisibility())", selector)
	gomega.Eventually(t.Eval).WithArguments(visible).Should(gomega.Equal("true"), "the page has no %s", selector)
}

// Shows waits until the elements that match the selector show the text, or hold it as their value.
func (t Tab) Shows(selector, text string) {
	ginkgo.GinkgoHelper()
	texts := fmt.Sprintf("[...document.querySelectorAll(%q)].map(e => e.innerText || e.value)", selector)
	gomega.Eventually(t.Eval).WithArguments(texts).Should(gomega.ContainSubstring(text))
}

// Lacks waits until no visible element matches the selector.
func (t Tab) Lacks(selector string) {
	ginkgo.GinkgoHelper()
	visible := fmt.Sprintf("[...document.querySelectorAll(%q)].some(e => e.checkVisibility())", selector)
	gomega.Eventually(t.Eval).WithArguments(visible).Should(gomega.Equal("false"), "the page still has %s", selector)
}

// InView waits until the middle of the first element that matches the selector is on the screen, and not covered.
func (t Tab) InView(selector string) {
	ginkgo.GinkgoHelper()
	const script = `(element => {
	  const box = element.getBoundingClientRect();
	  return element.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
	})(document.querySelector(%q))`
	gomega.Eventually(t.Eval).WithArguments(fmt.Sprintf(script, selector)).
		Should(gomega.Equal("true"), "%s is out of view", selector)
}
