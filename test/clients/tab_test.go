//go:build browser

package clients_test

import (
	"encoding/json"
	"fmt"

	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/test/browser"
)

// tab shows the web chat.
type tab struct{ browser.Tab }

// browse opens a sign-in link.
func browse(link string) tab {
	GinkgoHelper()
	t := tab{browser.Open(link)}
	t.Has("#prompt:focus")
	return t
}

// signedIn opens the chat of the running harness.
func signedIn() tab {
	GinkgoHelper()
	return browse(linkIn(output(0, "", "open", "--no-browser")))
}

// fill adds text to a field.
func (t tab) fill(selector, text string) {
	GinkgoHelper()
	t.Click(selector)
	t.Press(kb.End, kb.ModifierCtrl)
	t.Type(text)
}

func (t tab) say(text string) {
	GinkgoHelper()
	t.Has("#send:enabled")
	t.fill("#prompt", text)
	t.Press(kb.Enter)
}

// showsExactly waits until the elements that match the selector show these texts. Empty ones do not count.
func (t tab) showsExactly(selector string, texts ...string) {
	GinkgoHelper()
	const script = "JSON.stringify([...document.querySelectorAll(%q)]" +
		".map(e => (e.innerText || e.value || '').trim()).filter(Boolean))"
	wanted := must(json.Marshal(append([]string{}, texts...)))
	Eventually(t.Eval).WithArguments(fmt.Sprintf(script, selector)).Should(MatchJSON(wanted))
}

// chooseModel picks a model by typing its name into the list.
func (t tab) chooseModel(id string) {
	GinkgoHelper()
	t.Has("#model:enabled")
	t.Click("#prompt")
	t.Press(kb.Tab)
	t.Type(id[:1])
	t.Shows("#model :checked", id)
}
