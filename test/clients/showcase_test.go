//go:build browser

package clients_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/test/fakemodel"
)

// scriptedStep is a reply with a text, a call, or both.
type scriptedStep struct{ text, tool, input string }

// playScript answers each request with the next step, whatever the prompt is.
func playScript(script ...scriptedStep) http.Handler {
	steps := make(chan scriptedStep, len(script))
	for _, step := range script {
		steps <- step
	}
	close(steps)
	return fakemodel.CallsOnly(func(w http.ResponseWriter, _ *http.Request) {
		step := <-steps
		delta, finish := fmt.Sprintf(`"content": %s`, must(json.Marshal(step.text))), "stop"
		if step.tool != "" {
			delta += fmt.Sprintf(
				`, "tool_calls": [{"index": 0, "id": "call-%d", "function": {"name": %q, "arguments": %q}}]`,
				len(steps),
				step.tool,
				step.input,
			)
			finish = "tool_calls"
		}
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = fmt.Fprintf(w, `data: {"choices": [{"delta": {%s}, "finish_reason": %q}]}`+"\n\ndata: [DONE]\n\n",
			delta, finish)
	})
}

// The picture readme-wide-light.png of this spec is docs/chat.png.
var _ = It("The web chat shows a read, a finding and an edit that waits", Label("browser"), func() {
	const manifest = `resources:\n  requests:\n    memory: 128Mi\n  limits:\n    memory: 256Mi`
	const raised = `resources:\n  requests:\n    memory: 128Mi\n  limits:\n    memory: 512Mi`
	model := httptest.NewServer(playScript(
		scriptedStep{tool: "files_read", input: `{"path": "checkout.yaml"}`},
		scriptedStep{
			text: "It is killed at its limit of **256Mi**. Twice that leaves room for the evening peak.",
			tool: "files_edit", input: `{"path": "checkout.yaml", "old": "` + manifest + `", "new": "` + raised + `"}`,
		},
		scriptedStep{text: "The limit is now 512Mi."},
	))
	DeferCleanup(model.Close)
	startHarness()
	crash(func() {
		writeHome("config.json", `{"model": "openai/scripted"}`)
		writeHome("plugins.json", fmt.Sprintf(`{"runtimePlugins": [{"id": "files"}, {"id": "memory"},
			{"id": "model-openai", "config": {"baseURL": %q}}]}`, model.URL))
		var content string
		Expect(json.Unmarshal([]byte(`"`+manifest+`"`), &content)).To(Succeed())
		writeHome("data/workspace/checkout.yaml", content)
	})
	for i, title := range []string{"Release notes for 2.4", "Why is the build slow?", "Rotate the staging keys"} {
		must(agent.EnsureSession(bg, fmt.Sprint("s", i), api.SessionSettings{Title: &title}))
	}
	page := signedIn()
	page.say("Checkout is OOMKilled every evening. Can you fix it?")
	page.Shows(".markdown strong", "256Mi")
	page.Shows(".card", "1 removed, 1 added")
	page.Has("#sessions .mark.waiting")
	page.Lacks(".call .badge.bad")
	page.CheckLayout("readme")
	page.Click(allowButton)
	page.Shows(".markdown", "The limit is now 512Mi.")
	page.Lacks(".call .badge.bad")
})
