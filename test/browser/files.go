//go:build browser || e2e

package browser

import (
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/chromedp"
	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
)

// ChooseFiles clicks a button that opens the dialog of the page's file input, and picks files in it.
func (t Tab) ChooseFiles(button string, paths ...string) {
	ginkgo.GinkgoHelper()
	t.command("Page.setInterceptFileChooserDialog", map[string]any{"enabled": true})
	t.Click(button)
	found := t.command("Runtime.evaluate", map[string]any{"expression": `document.querySelector("[type=file]")`})
	t.command("DOM.setFileInputFiles", map[string]any{"files": paths, "objectId": found.Result.ObjectID})
}

// Drop drags files to a point, and lets go of them.
func (t Tab) Drop(x, y float64, paths ...string) {
	ginkgo.GinkgoHelper()
	data := map[string]any{"items": []any{}, "files": paths, "dragOperationsMask": 1}
	for _, step := range []string{"dragEnter", "dragOver", "drop"} {
		t.command("Input.dispatchDragEvent", map[string]any{"type": step, "x": x, "y": y, "data": data})
	}
}

type commandReply struct {
	Result struct {
		ObjectID string `json:"objectId"`
	} `json:"result"`
}

func (t Tab) command(method string, params map[string]any) commandReply {
	ginkgo.GinkgoHelper()
	reply, err := chromedp.Call(t.Context, cdp.Command[map[string]any, commandReply]{Method: method}, params)
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	return reply
}
