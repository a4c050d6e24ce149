//go:build compat

package compat_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/client"
	"github.com/oharness/oharness-operator/test/binary"
	"github.com/oharness/oharness-operator/test/fakecomposio"
	"github.com/oharness/oharness-operator/test/fakeissuer"
	"github.com/oharness/oharness-operator/test/fakemodel"
)

const (
	homeTemplate = "testdata/home"
	person       = "ada"
	composioKey  = "not-a-real-key"
)

// site is a harness and a gateway, each of any version, among fakes. It lasts for one spec.
type site struct {
	// template is a home whose JSON files have ${VARIABLES} for what differs between runs.
	template            string
	volume, gatewayData string

	model *fakemodel.Server
	// beforeModel may hold a request up on its way to the model.
	beforeModel func(*http.Request)

	gateway, harness *binary.Server
	gatewayToken     string
	agent            *client.Client
}

func newSite(template string) *site {
	return &site{
		template: template, volume: GinkgoT().TempDir(), gatewayData: GinkgoT().TempDir(), model: &fakemodel.Server{},
		beforeModel: func(*http.Request) {},
	}
}

func serve(handler http.Handler) string {
	server := httptest.NewServer(handler)
	DeferCleanup(server.Close)
	return server.URL
}

func (s *site) startGateway(ctx context.Context, version programs) {
	GinkgoHelper()
	issuer := fakeissuer.Start()
	DeferCleanup(issuer.Close)
	s.gatewayToken = issuer.Token(person, nil)
	env := []string{"COMPOSIO_API_KEY=" + composioKey, "COMPOSIO_BASE_URL=" + serve(fakecomposio.New(composioKey))}
	s.gateway = must(binary.Serve(ctx, env, version("oharness-cloud"),
		"--listen=127.0.0.1:0", "--status-listen=127.0.0.1:0", "--requests-per-minute=60000",
		"--issuer="+issuer.URL, "--audience="+fakeissuer.Audience, "--data-dir="+s.gatewayData))
	DeferCleanup(s.gateway.Kill)
}

// startHarness needs the gateway to be running.
func (s *site) startHarness(ctx context.Context, version programs, args ...string) {
	GinkgoHelper()
	modelURL := serve(fakemodel.CallsOnly(func(w http.ResponseWriter, r *http.Request) {
		s.beforeModel(r)
		s.model.ServeHTTP(w, r)
	}))
	values := map[string]string{
		"KEEPER": keeper, "MODEL_URL": modelURL, "GATEWAY_URL": s.gateway.API, "GATEWAY_TOKEN": s.gatewayToken,
	}
	home := GinkgoT().TempDir()
	copyDir(home, s.template)
	for _, file := range must(filepath.Glob(filepath.Join(home, "*.json"))) {
		filled := os.Expand(string(must(os.ReadFile(file))), func(name string) string { return values[name] })
		Expect(os.WriteFile(file, []byte(filled), 0o600)).To(Succeed())
	}
	harness := must(binary.Harness(ctx, version("oharness"), home, append(args, "--data-dir="+s.volume)...))
	DeferCleanup(func() {
		harness.Kill()
		GinkgoWriter.Print(harness.Log())
	})
	s.harness = harness
	s.agent = &client.Client{URL: harness.API, User: person}
}

func stop(server *binary.Server) {
	GinkgoHelper()
	Expect(server.Process.Signal(syscall.SIGTERM)).To(Succeed())
	Expect(server.ExitCode()).To(BeZero(), server.Log)
}

func (s *site) newSession(ctx context.Context, title string) string {
	GinkgoHelper()
	return must(s.agent.CreateSession(ctx, api.SessionSettings{Title: &title})).ID
}

// say runs an unattended turn that must complete, and returns the reply.
func (s *site) say(ctx context.Context, sessionID, text string) string {
	GinkgoHelper()
	turn := must(s.agent.Run(ctx, sessionID, api.TurnRequest{Text: text}))
	Expect(turn.State).To(Equal(api.TurnCompleted), "%v", turn.Error)
	return turn.Text
}

// get returns a reply of the harness with all its fields, known to today's types or not.
func (s *site) get(ctx context.Context, path string) map[string]any {
	GinkgoHelper()
	status, reply := request(ctx, http.MethodGet, s.harness.API+path, s.agent.Token, "")
	Expect(status).To(Equal(http.StatusOK), reply)
	return recode[map[string]any](json.RawMessage(reply))
}

func (s *site) callGateway(ctx context.Context, path string, body wire.MemoryRequest) wire.Memory {
	GinkgoHelper()
	status, reply := request(ctx, http.MethodPost, s.gateway.API+path, s.gatewayToken, string(must(json.Marshal(body))))
	Expect(status).To(Equal(http.StatusOK), reply)
	return recode[wire.Memory](json.RawMessage(reply))
}

func (s *site) memoryAtGateway(ctx context.Context) wire.Memory {
	GinkgoHelper()
	return s.callGateway(ctx, wire.PathMemoryGet, wire.MemoryRequest{})
}

func (s *site) auditFile() string { return filepath.Join(s.volume, "audit", "events.jsonl") }
