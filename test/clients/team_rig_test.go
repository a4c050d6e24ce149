//go:build browser

package clients_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/client"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/test/binary"
	"github.com/oharness/oharness-operator/test/browser"
)

// The callers of a team. testdata/issuer.mjs has their groups: cy is an approver, and root is an admin.
const (
	annName = "user:ann@example.com"
	bobName = "user:bob@example.com"
	cyName  = "user:cy@example.com"

	clientSecret = "s3cret"
	ciKey        = "a-key-for-the-program-named-ci"
)

// team is the running harness with "access", behind a proxy that ends TLS and passes Host on.
type team struct {
	url    string
	front  *ingress
	issuer *binary.Server
	// ci is a program with a named key.
	ci *client.Client
}

func startTeam() *team {
	GinkgoHelper()
	return startTeamBelow("")
}

// startTeamBelow has the proxy serve the harness below a path, which it strips.
func startTeamBelow(path string) *team {
	GinkgoHelper()
	installed := os.Getenv("OIDC_PROVIDER_DIR")
	Expect(installed).To(BeADirectory(), "make browser installs oidc-provider, and sets OIDC_PROVIDER_DIR")
	startHarness()
	t := &team{front: newIngress(), ci: &client.Client{URL: server.API, Token: ciKey}}
	listener := httptest.NewTLSServer(http.StripPrefix(path, t.front))
	DeferCleanup(listener.Close)
	t.url = strings.Replace(listener.URL, "127.0.0.1", browser.PublicHost, 1) + path
	node := must(exec.LookPath("node"))
	t.issuer = must(binary.Serve(bg, nil, node, "testdata/issuer.mjs", installed, t.url+"/web/callback", clientSecret))
	DeferCleanup(t.issuer.Kill)

	writeHome("client-secret", clientSecret)
	writeHome("keys/ci", ciKey)
	editHome("plugins.json", `{"id": "demo-tool"}`, `{"id": "demo-tool"}, {"id": "files"}, {"id": "audit-jsonl"}`)
	writeHome("config.json", fmt.Sprintf(`{"model": "openai/fake",
		"permissions": {"allow": ["cloud_*", "memory", "files_*"]},
		"access": {"url": %q, "oidc": {"issuer": %q, "clientID": "support", "clientSecretFile": %q}, "keysDir": %q,
			"users": ["group:staff", "key:ci"], "approvers": ["group:sre"], "admins": ["group:ops"]}}`,
		t.url, t.issuer.API, filepath.Join(home, "client-secret"), filepath.Join(home, "keys")))
	rollOut()
	return t
}

func writeHome(name, content string) {
	GinkgoHelper()
	Expect(os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700)).To(Succeed())
	Expect(os.WriteFile(filepath.Join(home, name), []byte(content), 0o600)).To(Succeed())
}

func editHome(name, old, replacement string) {
	GinkgoHelper()
	content := string(must(os.ReadFile(filepath.Join(home, name))))
	Expect(content).To(ContainSubstring(old))
	writeHome(name, strings.Replace(content, old, replacement, 1))
}

// rollOut stops the harness as a kubelet does, and starts another on its data.
func rollOut() {
	GinkgoHelper()
	Expect(server.Process.Signal(syscall.SIGTERM)).To(Succeed())
	Expect(server.ExitCode()).To(BeZero())
	crash(func() {})
}

func auditTrail() ([]plugin.AuditEvent, error) {
	var events []plugin.AuditEvent
	lines, err := os.ReadFile(filepath.Join(home, "data", "audit", "events.jsonl"))
	for line := range bytes.Lines(lines) {
		var event plugin.AuditEvent
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, err
		}
		events = append(events, event)
	}
	return events, err
}

// auditedCallers returns a function that gives the callers of the events of one type.
func auditedCallers(kind plugin.AuditType) func() ([]string, error) {
	return func() ([]string, error) {
		events, err := auditTrail()
		var callers []string
		for _, event := range events {
			if event.Type == kind {
				callers = append(callers, event.Caller)
			}
		}
		return callers, err
	}
}

// visit opens the chat in a browser of its own.
func (t *team) visit() tab {
	GinkgoHelper()
	return tab{browser.Open(t.url)}
}

func (t *team) signedInAs(login string) tab {
	GinkgoHelper()
	page := t.visit()
	page.signInAs(login)
	page.Has("#prompt:focus")
	return page
}

func (t tab) signInAs(login string) {
	GinkgoHelper()
	t.Click("#sign-on")
	t.logInAtIssuer(login)
	t.isSignedInAs(login)
}

// logInAtIssuer fills in the issuer's form, and gives a first consent.
func (t tab) logInAtIssuer(login string) {
	GinkgoHelper()
	t.fill("[name=login]", login+kb.Tab+"any"+kb.Enter)
	t.Click("[value=consent] + button")
}

func (t tab) isSignedInAs(login string) {
	GinkgoHelper()
	t.showsExactly("#caller bdi", "user:"+login+"@example.com")
}

func (t tab) isSignedOut() {
	GinkgoHelper()
	t.Has("#sign-on")
	t.showsExactly("#caller, #log, #prompt, #sessions")
}

func (t tab) address() string {
	GinkgoHelper()
	return must(t.Eval("location.href"))
}

func (t tab) goTo(link string) {
	GinkgoHelper()
	t.Do(chromedp.Navigate(link))
}

// lacks waits until no visible element matches the selector.
func (t tab) lacks(selector string) {
	GinkgoHelper()
	visible := fmt.Sprintf("[...document.querySelectorAll(%q)].some(e => e.checkVisibility())", selector)
	Eventually(t.Eval).WithArguments(visible).Should(Equal("false"), "the page has %s", selector)
}
