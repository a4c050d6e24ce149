//go:build browser || e2e

package browser

import (
	"fmt"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
)

// aim returns the middle of an element, and has the page note whether the next click reaches it.
const aim = `(() => {
  const element = document.querySelector(%q);
  element.scrollIntoView({ block: "nearest" });
  window.clickMissed = true;
  const note = (event) => { window.clickMissed = event.defaultPrevented || !element.contains(event.target) };
  addEventListener("click", note, { capture: true, once: true });
  const box = element.getBoundingClientRect();
  return { X: box.x + box.width / 2, Y: box.y + box.height / 2 };
})()`

// Click is one click of the left button.
type Click struct {
	X, Y float64
	// Time is what the event says, however late a busy machine delivers it.
	Time time.Time `json:"-"`
	// Count is 2 for what the system takes as the second half of a double-click.
	Count int64 `json:"-"`
}

// Click clicks an element until the page takes it, which it does not while the element is new or moves. It returns the
// click that was taken.
func (t Tab) Click(selector string) Click {
	ginkgo.GinkgoHelper()
	t.Has(selector)
	var click Click
	gomega.Eventually(func(g gomega.Gomega) {
		middle, err := chromedp.Run(t.Context, chromedp.Evaluate[Click](fmt.Sprintf(aim, selector)))
		g.Expect(err).NotTo(gomega.HaveOccurred())
		click = Click{X: middle.X, Y: middle.Y, Time: time.Now(), Count: 1}
		t.Send(click)
		missed, _ := t.Eval("window.clickMissed") // It fails when the click has led to another page.
		g.Expect(missed).NotTo(gomega.Equal("true"), "%s takes no click", selector)
	}).WithPolling(150 * time.Millisecond).Should(gomega.Succeed())
	return click
}

// Send clicks whatever is at the click's place.
func (t Tab) Send(click Click) {
	ginkgo.GinkgoHelper()
	stamp := func(event *input.DispatchMouseEventParams) {
		event.Timestamp = input.TimeSinceEpoch(float64(click.Time.UnixMicro()) / 1e6)
		event.ClickCount = click.Count
	}
	t.Do(chromedp.MouseClickXY(click.X, click.Y, stamp))
}

// Wheel turns the mouse wheel over a point. A negative distance scrolls up.
func (t Tab) Wheel(x, y, distance float64) {
	ginkgo.GinkgoHelper()
	event := map[string]any{"type": "mouseWheel", "x": x, "y": y, "deltaX": 0, "deltaY": distance}
	// The typed parameters leave out a delta of zero, which Chromium requires.
	command := cdp.Command[map[string]any, struct{}]{Method: input.CommandDispatchMouseEvent}
	_, err := chromedp.Call(t.Context, command, event)
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
}
