//go:build browser

package clients_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/test/binary"
	"github.com/oharness/oharness-operator/test/browser"
)

const (
	allowButton = ".card button.primary"
	denyButton  = ".card button:not(.primary)"
)

func callLine(tool string, input map[string]any) string {
	return "/call " + tool + " " + string(must(json.Marshal(input)))
}

// sayAtOnce sends a message that is too long to type.
func (t tab) sayAtOnce(text string) {
	GinkgoHelper()
	t.Click("#prompt")
	t.Insert(text)
	t.Press(kb.Enter)
}

// addPlugins restarts the harness with more entries.
func addPlugins(entries string) {
	GinkgoHelper()
	crash(func() { editHome("plugins.json", `{"id": "demo-tool"}`, `{"id": "demo-tool"}, `+entries) })
}

var _ = Describe("An approval in the web chat", Label("browser", "cards"), func() {
	BeforeEach(startHarness)

	It("shows a file as lines and an edit as a diff, with the path first and the buttons in reach", func() {
		addPlugins(`{"id": "files"}`)
		page := signedIn()
		var content strings.Builder
		for i := range 300 {
			fmt.Fprintf(&content, "replicas-%d: %d\n", i+1, i%4)
		}
		page.sayAtOnce(callLine("files_write", map[string]any{"content": content.String(), "path": "deploy.yaml"}))
		page.showsExactly(".card dt:not(:has(small)), .card dt > *",
			"path", "acts on", "content", "300 lines; scroll to read all")
		page.Shows(".card .fields", "workspace/deploy.yaml")
		page.Shows(".card .line:nth-child(300)", "replicas-300: 3")
		page.showsExactly(".call .badge", "waiting")
		for _, screen := range []browser.Screen{browser.Phone, browser.Laptop} {
			page.Resize(screen)
			page.InView(".card .target dd")
			page.InView(allowButton)
		}
		page.CheckLayout("approval-file")
		page.Click(".card .exact summary")
		page.Shows(".card .exact pre", `"content": "replicas-1: 0\nreplicas-2: 1\n`)
		page.InView(allowButton)
		page.Click(allowButton)
		page.Shows(".card.closed", "Allowed: files_write deploy.yaml")
		page.Has("#prompt:focus")
		page.Shows(".markdown", "Wrote")

		By("denying an edit with a reason")
		page.sayAtOnce(callLine("files_edit", map[string]any{
			"path": "deploy.yaml", "all": true,
			"old": "replicas-1: 0\nreplicas-2: 1\nreplicas-3: 2\nreplicas-4: 3",
			"new": "replicas-1: 9\nreplicas-2: 1\nreplicas-4: 3\npaused: true",
		}))
		page.showsExactly(".card del", "- replicas-1: 0", "- replicas-3: 2")
		page.showsExactly(".card ins", "+ replicas-1: 9", "+ paused: true")
		page.showsExactly(".card span.change", "replicas-2: 1", "replicas-4: 3")
		page.showsExactly(".card .literal", "true")
		page.CheckLayout("approval-edit")
		page.fill(".card input", "Not during the freeze")
		page.Click(denyButton)
		page.Shows(".markdown", "with this reason: Not during the freeze")

		By("cancelling one with its turn")
		page.say(`/call files_write {"path": "empty.txt", "content": ""}`)
		page.Shows(".card .fields i", "empty")
		page.Press(kb.Escape)
		page.Shows(".card.closed", "Cancelled")
		page.Do(chromedp.Reload())
		page.showsExactly(".call .badge", "done", "denied", "cancelled")
		page.showsExactly(".card.closed p", "Allowed: files_write deploy.yaml", "Denied: files_edit deploy.yaml",
			"Reason: Not during the freeze", "Cancelled: files_write empty.txt")
		page.CheckLayout("approvals-closed")
	})

	It("hides nothing of a connector's input, and keeps the buttons in reach of a long one", func() {
		crash(func() { editHome("config.json", `"allow": ["cloud_*"]`, `"allow": []`) })
		page := signedIn()
		mail := func(arguments string) string {
			return strings.Replace(sendMail, `"arguments": {}`, `"arguments": {`+arguments+`}`, 1)
		}
		page.sayAtOnce(mail(`"body": "Hello,\nplease pay \u202e100\u001b[8m.\n<b>Ann</b>", "subject": "Invoice", ` +
			`"id": 12345678901234567891, "bcc": ["eve@example.com"], "__proto__": {"urgent": true}, ` +
			`"recipient_email": "bob@example.com"`))
		page.Has(allowButton)
		page.Do(chromedp.Reload())
		page.Shows(".card h2", "Allow cloud_app_execute?")
		page.showsExactly(".card .target dd", "bob@example.com", `["eve@example.com"]`)
		page.showsExactly(".card .line", "Hello,", `please pay \u{202e}100\u{1b}[8m.`, "<b>Ann</b>")
		for _, text := range []string{"GMAIL_SEND_EMAIL", "Invoice", "12345678901234567891", "__proto__.urgent"} {
			page.Shows(".card .fields", text)
		}
		page.CheckLayout("approval-mail")
		page.Click(denyButton)
		page.Shows(".card.closed", "Denied: cloud_app_execute bob@example.com")

		var many []string
		for i := range 45 {
			many = append(many, fmt.Sprintf(`"field%d": %d`, i, i))
		}
		page.sayAtOnce(mail(strings.Join(many, ", ")))
		page.Shows(".card .fields", "field44")
		page.Wheel(700, 300, -600)
		page.InView(".card .fields > :nth-child(15)")
		page.InView(allowButton)

		By("pointing to it from further up")
		page.Resize(browser.Screen{Width: 1200, Height: 400})
		page.Wheel(700, 150, -5000)
		page.Shows("#pointer", "The agent waits for an answer")
		page.Click("#pointer")
		page.Has(".card:focus")
		page.InView(allowButton)
	})

	It("takes one answer over a slow link, below a path", func() {
		page, front := signedInBelow("/agents/support")
		front.slowDown(slowLink)
		page.say(post + "\n" + strings.Replace(post, "ops", "all", 1))
		page.Has(allowButton)
		page.Press(kb.Tab, kb.ModifierShift)
		page.Press(kb.Tab, kb.ModifierShift)
		page.Shows("button:focus", "Allow")
		// The first answer is held, so that the second press is sure to meet the same card.
		front.inject(fault{requests: "^POST /v1/interactions", status: http.StatusServiceUnavailable})
		page.Press(kb.Enter)
		page.Shows(".card .progress", "allow")
		page.Press(kb.Enter)
		front.heal()
		page.Shows(".card .target dd", "all")
		page.Has("#prompt:focus")
		page.fill(".card input", "Only ops"+kb.Enter)
		page.Shows(".markdown", "with this reason: Only ops")
		page.showsExactly(".call .badge", "done", "denied")
		page.showsExactly("#notice")
		page.Click(".call summary")
		page.Shows(".call .output", "Posted message 1")
	})

	It("lasts through a restart, takes the later of two answers that were held up, and expires", func() {
		page, front := signedInThroughIngress()
		page.say(post)
		page.Has(allowButton)
		for range 3 {
			page.Press(kb.Tab, kb.ModifierShift)
		}
		page.Type("Not <b>today</b>")
		crash(func() { page.Shows("#connection", "Reconnecting") })
		page.showsExactly("#connection")
		page.Shows(".card input:focus", "Not <b>today</b>")
		crash(func() {
			page.Press(kb.Enter)
			page.Shows(".card", "deny, is sent when the harness is back")
			page.CheckLayout("answer-waits")
		})
		page.Shows(".markdown", "with this reason: Not <b>today</b>")
		page.Has("#prompt:focus")
		page.Do(chromedp.Reload())
		page.Shows(".card.closed", "Reason: Not <b>today</b>")
		page.showsExactly(".note")

		By("changing one's mind")
		page.say(post)
		front.inject(fault{requests: "^POST /v1/interactions", status: http.StatusServiceUnavailable})
		page.Click(allowButton)
		page.Shows(".card", "allow, is sent")
		page.Click(denyButton)
		page.Shows(".card", "deny, is sent")
		front.heal()
		page.showsExactly(".call .badge", "denied", "denied")

		By("not answering")
		page.Lacks("#stop")
		crash(func() { editHome("config.json", `"permissions"`, `"limits": {"approvalTimeout": "1s"}, "permissions"`) })
		page.say(post)
		page.Shows(".card.closed", "Expired without an answer: demo_connector_post ops")
		page.Shows(".markdown", "nobody approved it")
		page.showsExactly(".call .badge", "denied", "denied", "expired")
	})
})

var _ = Describe("A tool call in the web chat", Label("browser", "cards"), func() {
	BeforeEach(startHarness)

	It("shows a command first, and its output while it runs, without a terminal's codes", func() {
		dir := GinkgoT().TempDir()
		tokenFile := filepath.Join(home, "token")
		sandbox := must(binary.Serve(bg, []string{"PATH=" + os.Getenv("PATH")}, oharness,
			"sandbox", "--listen=127.0.0.1:0", "--dir", dir, "--token-file", tokenFile))
		DeferCleanup(sandbox.Kill)
		addPlugins(fmt.Sprintf(`{"id": "shell", "config": {"url": %q, "tokenFile": %q}}`, sandbox.API, tokenFile))
		page := signedIn()
		release := filepath.Join(dir, "release")
		command := `seq 40; printf '\033]0;title\007\033[32mok\033[0m <b>built</b>\n10%%\r99%%\n\010end\n'` + "\n" +
			"for i in $(seq 1200); do test -e " + release + " && break; sleep 0.1; done\necho finished"
		page.sayAtOnce(callLine("shell", map[string]any{"timeout": 300, "command": command}))
		page.Shows(".card .fields > :first-child", "echo finished")
		page.CheckLayout("approval-command")
		page.Click(allowButton)
		const plain = "40\nok <b>built</b>\n99%\n\\u{8}end"
		page.Shows(".call .live", plain)
		page.showsExactly(".call .badge", "running")
		page.InView(".call .live .code-point")
		page.CheckLayout("call-running")

		Expect(os.WriteFile(release, nil, 0o600)).To(Succeed())
		page.showsExactly(".call .badge", "done")
		page.Lacks(".call .output")
		page.Click(".call summary")
		page.Shows(".call .output", plain+"\nfinished")
	})

	It("shows an MCP tool's image, and tells a failure from a refusal", func() {
		installed := os.Getenv("MCP_EVERYTHING_DIR")
		Expect(installed).To(BeADirectory(), "make browser installs this server, and sets MCP_EVERYTHING_DIR")
		editHome("config.json", `"allow": ["cloud_*"]`, `"allow": ["files_*"], "deny": ["demo_connector_post"]`)
		program := filepath.Join(installed, "node_modules", ".bin", "mcp-server-everything")
		addPlugins(fmt.Sprintf(`{"id": "files"}, {"id": "audit-jsonl"},
			{"id": "mcp", "config": {"mcpServers": {"all": {"command": %q}}}}`, program))
		page := signedIn()
		page.sayAtOnce(post + "\n" + `/call files_read {"path": "absent.txt"}` + "\n/call all__get-tiny-image {}")
		page.Shows(".card", "The call has no input.")
		page.Click(allowButton)
		page.showsExactly(".call .badge", "denied", "failed", "done")
		const isLoaded = `document.querySelector(".call img")?.naturalWidth > 0`
		Eventually(page.Eval).WithArguments(isLoaded).Should(Equal("true"))
		page.CheckLayout("call-image")
	})
})
