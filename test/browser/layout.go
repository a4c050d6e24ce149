//go:build browser || e2e

package browser

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
)

//go:embed layout.js
var findFaults string

// Screen is the size of a window.
type Screen struct {
	Name          string
	Width, Height int64
	// MinTarget is the least width and height of a control.
	MinTarget int
}

// The screens on which every page must work.
var (
	Phone  = Screen{Name: "narrow", Width: 390, Height: 720, MinTarget: 44}
	Laptop = Screen{Name: "wide", Width: 1200, Height: 760}
)

// Resize gives the tab the size of a screen.
func (t Tab) Resize(screen Screen) {
	ginkgo.GinkgoHelper()
	t.Do(chromedp.EmulateViewport(screen.Width, screen.Height))
}

// UseTouchScreen makes a finger the tab's pointer, as on a phone.
func (t Tab) UseTouchScreen() {
	ginkgo.GinkgoHelper()
	t.command("Emulation.setTouchEmulationEnabled", map[string]any{"enabled": true})
}

// CheckLayout looks at the page on a phone and a laptop, dark and light. It fails on a serious finding of axe-core, on
// anything but code and tables that scrolls sideways, and on a control too small for a finger. Pictures go to
// $SCREENSHOTS. The tab is left as a light laptop.
func (t Tab) CheckLayout(name string) {
	ginkgo.GinkgoHelper()
	t.loadAxe()
	var faults []string
	for _, screen := range []Screen{Phone, Laptop} {
		t.Resize(screen)
		for _, scheme := range []string{"dark", "light"} {
			t.prefer(scheme)
			view := name + "-" + screen.Name + "-" + scheme
			// Only colours differ between the schemes.
			script := fmt.Sprintf("(%s)(%d, %t)", findFaults, screen.MinTarget, scheme == "dark")
			found, err := chromedp.Run(t.Context, chromedp.Evaluate[[]string](script, chromedp.EvalAwaitPromise))
			gomega.Expect(err).NotTo(gomega.HaveOccurred())
			for _, fault := range found {
				faults = append(faults, view+": "+fault)
			}
			t.Screenshot(view)
		}
	}
	gomega.Expect(faults).To(gomega.BeEmpty())
}

// Screenshot keeps a picture of the tab in $SCREENSHOTS, if that is set.
func (t Tab) Screenshot(name string) {
	ginkgo.GinkgoHelper()
	dir := os.Getenv("SCREENSHOTS")
	if dir == "" {
		return
	}
	picture, err := chromedp.Run(t.Context, chromedp.CaptureScreenshot())
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	gomega.Expect(os.MkdirAll(dir, 0o700)).To(gomega.Succeed())
	gomega.Expect(os.WriteFile(filepath.Join(dir, name+".png"), picture, 0o600)).To(gomega.Succeed())
}

func (t Tab) prefer(scheme string) {
	ginkgo.GinkgoHelper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	_, err := chromedp.Call(t.Context, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
}

func (t Tab) loadAxe() {
	ginkgo.GinkgoHelper()
	kind, err := t.Eval("typeof axe")
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	if kind == "object" {
		return
	}
	source, err := os.ReadFile(os.Getenv("AXE_CORE"))
	gomega.Expect(err).NotTo(gomega.HaveOccurred(), "AXE_CORE must name axe.min.js, as it does under make browser")
	_, err = chromedp.Run(t.Context, chromedp.Evaluate[bool](string(source)+"\n;true"))
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
}
