// Package clients_test uses a real harness as people do: through kubectl harness and, with the build tag "browser",
// through Chromium.
package clients_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/client"
	"github.com/oharness/oharness-operator/test/binary"
	"github.com/oharness/oharness-operator/test/cloudsite"
	"github.com/oharness/oharness-operator/test/fakecomposio"
	"github.com/oharness/oharness-operator/test/fakemodel"
)

const (
	token      = "open-sesame"
	post       = `/call demo_connector_post {"channel": "ops", "text": "Deployed"}`
	gmailTools = `/call cloud_app_tools {"app": "gmail"}`
	sendMail   = `/call cloud_app_execute {"app": "gmail", "tool": "GMAIL_SEND_EMAIL", ` +
		`"version": "` + fakecomposio.Version + `", "arguments": {}}`
)

var (
	bg                = context.Background()
	oharness, kubectl string

	home   string
	site   *cloudsite.Site
	server *binary.Server
	agent  *client.Client
)

func TestClients(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(30 * time.Second)
	SetDefaultEventuallyPollingInterval(30 * time.Millisecond)
	RunSpecs(t, "Clients")
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func linkIn(text string) string { return regexp.MustCompile(`http://\S+`).FindString(text) }

var _ = BeforeSuite(func() {
	dir := GinkgoT().TempDir()
	oharness, kubectl = must(binary.Build(bg, "cmd/oharness", dir)), must(binary.Build(bg, "cmd/kubectl-harness", dir))
})

// startHarness starts a harness of the test's own, with a model and a gateway.
func startHarness() {
	model := httptest.NewServer(&fakemodel.Server{})
	DeferCleanup(model.Close)
	home = GinkgoT().TempDir()
	site = must(cloudsite.Start(GinkgoT().TempDir(), slog.New(slog.DiscardHandler), "ann"))
	DeferCleanup(site.Close)
	for name, content := range map[string]string{
		"token": token,
		"config.json": `{"model": "openai/fake", "instructions": "Answer briefly.",
			"permissions": {"allow": ["cloud_*"]}}`,
		"cloud.json": fmt.Sprintf(`{"siteUrl": %q, "token": %q}`, site.URL, site.Issuer.Token("ann", nil)),
		"plugins.json": fmt.Sprintf(`{"runtimePlugins": [{"id": "demo-model"}, {"id": "demo-tool"},
			{"id": "demo-connector"}, {"id": "nobody", "required": false},
			{"id": "model-openai", "config": {"baseURL": %q}}]}`, model.URL),
		"skills/empty/SKILL.md":            "",
		"bundles/kit/oharness.plugin.json": `{"name": "kit", "version": "1.0", "description": "House style"}`,
	} {
		Expect(os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700)).To(Succeed())
		Expect(os.WriteFile(filepath.Join(home, name), []byte(content), 0o600)).To(Succeed())
	}
	startProcess()
}

func startProcess(args ...string) {
	server = must(binary.Harness(bg, oharness, home, append(args, "--token-file", filepath.Join(home, "token"))...))
	DeferCleanup(server.Kill)
	agent = &client.Client{URL: server.API, Token: token}
}

// crash kills the harness, and starts it again at its address once meanwhile has returned.
func crash(meanwhile func()) {
	server.Kill()
	meanwhile()
	startProcess("--listen", strings.TrimPrefix(server.API, "http://"))
}
