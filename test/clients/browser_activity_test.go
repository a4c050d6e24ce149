//go:build browser

package clients_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/test/fakemodel"
)

var _ = Describe("The web chat's account of a turn", Label("browser"), func() {
	BeforeEach(startHarness)

	It("has the wait, a retry, a subagent, a refused answer, the cost, and text to copy", func() {
		var isBusy atomic.Bool
		fake := &fakemodel.Server{}
		model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost && isBusy.Load() {
				w.Header().Set("Retry-After", "25")
				http.Error(w, "slow down", http.StatusTooManyRequests)
				return
			}
			fake.ServeHTTP(w, r)
		}))
		DeferCleanup(model.Close)
		plugins := fmt.Sprintf(`{"runtimePlugins": [{"id": "model-openai", "config": {"baseURL": %q,
			"models": [{"id": "fake", "price": {"input": 3, "output": 15}}]}}]}`, model.URL)
		crash(func() {
			Expect(os.WriteFile(filepath.Join(home, "plugins.json"), []byte(plugins), 0o600)).To(Succeed())
		})
		page, _ := signedInThroughIngress()
		page.CheckLayout("new-session")

		const code = "kubectl get pods --namespace payments --selector app=checkout --output wide --watch"
		page.Insert("Look:\n\n```sh\n" + code + "\n```")
		page.Press(kb.Enter)
		Eventually(page.Eval).WithArguments(`document.querySelector(".facts")?.innerText`).
			Should(MatchRegexp(`openai/fake\s+[\d.]+ s\s+[\d,]+ tokens in, \d+ out\s+\$0\.\d+`))
		page.Shows("#usage", "$0.")
		page.Click(".code .copy")
		page.fill("#prompt", "")
		page.Press("v", kb.ModifierCtrl)
		page.showsExactly("#prompt", code)
		page.Click(".turn-foot .copy")
		page.fill("#prompt", "")
		page.Press("a", kb.ModifierCtrl)
		page.Press("v", kb.ModifierCtrl)
		page.Shows("#prompt", "You said: Look:\n\n```sh")
		page.Press("a", kb.ModifierCtrl)

		page.Type(`/call task {"prompt": "/sleep 1m"}` + kb.Enter)
		page.Has(".call")
		page.Shows("#activity", "Running task")
		page.Press(kb.Escape)
		page.say("/sleep 1m")
		page.Shows("#activity", "Waiting for the model")
		page.Press(kb.Escape)
		page.showsExactly("#activity")

		session := must(agent.Sessions(bg, "")).Items[0].ID
		must(agent.Submit(bg, session, "typed", api.TurnRequest{Text: "Prose", OutputSchema: `{"type": "object"}`}))
		page.Shows(".note", "did not fit the required format")
		page.Shows(".note.failure", "Turn failed")

		isBusy.Store(true)
		page.say("Again")
		page.Shows("#activity", "Retry 1")
		Eventually(page.Eval).WithArguments(`document.querySelector(".clock").innerText`).
			Should(MatchRegexp(`^in \d+ s$`))
		page.CheckLayout("retry")
	})

	It("has the files that were chosen, dropped and pasted, and returns those that are refused", func() {
		var picture bytes.Buffer
		Expect(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 320, 200)))).To(Succeed())
		file := func(name, content string) string {
			path := filepath.Join(home, name)
			Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
			return path
		}
		page := signedIn()
		page.ChooseFiles("#attach", file("gateway.log", "upstream timed out"))
		page.Drop(700, 300, file("graph.png", picture.String()), file("core.bin", "\x00\x01\x02"))
		page.showsExactly("#composer .name", "gateway.log", "graph.png", "core.bin")
		page.Type("Why?" + kb.Enter)
		page.Shows("#notice", "core.bin")
		page.showsExactly("#prompt", "Why?")
		page.CheckLayout("attachments-refused")
		page.Click(`[aria-label="Remove core.bin"]`)
		page.Press(kb.Enter)
		page.Has(".turn-foot")
		page.Lacks("#queue li")
		page.Do(chromedp.Reload())
		page.Shows(".prompt .file", "gateway.log")
		Eventually(page.Eval).WithArguments(`document.querySelector(".prompt img")?.naturalWidth`).Should(Equal("320"))

		// No key puts a picture on the clipboard.
		const copyPicture = `new Promise(done => document.createElement("canvas").toBlob(done))
			.then(blob => navigator.clipboard.write([new ClipboardItem({"image/png": blob})])).then(() => true)`
		page.Click("#prompt")
		must(chromedp.Run(page.Context, chromedp.Evaluate[bool](copyPicture, chromedp.EvalAwaitPromise)))
		page.Press("v", kb.ModifierCtrl)
		page.showsExactly("#composer .name", "image.png")
		page.Press(kb.Enter)
		page.Has(".turn:nth-child(2) img")
		page.CheckLayout("attachments")
	})
})
