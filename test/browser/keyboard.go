//go:build browser || e2e

package browser

import (
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
)

// Type types text where the focus is. A new line is Shift+Enter.
func (t Tab) Type(text string) {
	ginkgo.GinkgoHelper()
	for _, character := range text {
		if character == '\n' {
			t.Press(kb.Enter, kb.ModifierShift)
		} else {
			t.Press(string(character))
		}
	}
}

// Press presses and releases one key. Unlike with chromedp.KeyEvent, the character is part of the key's going down, so
// a page that cancels that event gets no character, as with a real keyboard.
func (t Tab) Press(key string, modifiers ...kb.Modifier) {
	ginkgo.GinkgoHelper()
	events := kb.Encode([]rune(key)[0])
	down, up := *events[0], *events[len(events)-1]
	for _, modifier := range modifiers {
		down.Modifiers |= int64(modifier)
	}
	up.Modifiers = down.Modifiers
	isShortcut := down.Modifiers&^int64(kb.ModifierShift) != 0
	if events[1].Type == kb.KeyChar && !isShortcut {
		down.Text = events[1].Text
	}
	for _, event := range []input.DispatchKeyEventParams{down, up} {
		_, err := chromedp.Call(t.Context, input.DispatchKeyEvent, event)
		gomega.Expect(err).NotTo(gomega.HaveOccurred())
	}
}

// Insert enters text at once where the focus is, as an input method does. It suits text that is too long to type.
func (t Tab) Insert(text string) {
	ginkgo.GinkgoHelper()
	_, err := chromedp.Call(t.Context, input.InsertText, input.InsertTextParams{Text: text})
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
}
