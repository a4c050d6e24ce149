package mcp_test

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/report"
	"github.com/oharness/oharness-operator/plugins"
)

// marker stands for a secret. It must show up nowhere.
const marker = "s3cr3t-m4rk3r-value"

func TestMCP(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	RunSpecs(t, "MCP")
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func fileWith(content string) string {
	path := filepath.Join(GinkgoT().TempDir(), "file")
	Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	return path
}

func alive(pid string) bool { return syscall.Kill(must(strconv.Atoi(pid)), 0) == nil }

func serve(handler http.Handler) string {
	server := httptest.NewServer(handler)
	DeferCleanup(server.Close)
	return server.URL
}

func textResult(text string) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}
}

func addTool(server *sdk.Server, name string, handler sdk.ToolHandler) {
	server.AddTool(&sdk.Tool{Name: name, InputSchema: json.RawMessage(`{"type": "object"}`)}, handler)
}

func answering(result *sdk.CallToolResult) sdk.ToolHandler {
	return func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) { return result, nil }
}

// serverWith has tools that answer with their names.
func serverWith(tools ...string) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "test"}, &sdk.ServerOptions{PageSize: 20})
	for _, name := range tools {
		addTool(server, name, answering(textResult(name)))
	}
	DeferCleanup(func() {
		for session := range server.Sessions() {
			_ = session.Close()
		}
	})
	return server
}

func streamable(server *sdk.Server, options *sdk.StreamableHTTPOptions) http.Handler {
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, options)
}

func oneServerAt(url string) string { return `{"mcpServers": {"s": {"url": "` + url + `"}}}` }

// agent is a harness with the demo model that allows every call, and one session of it.
type agent struct {
	*harness.Harness
	session string
	logs    *gbytes.Buffer
}

func optional(entry *config.PluginEntry) { entry.Required = new(false) }

// tryStart returns the agent's logs also with an error.
func tryStart(ctx context.Context, settings string, adjust ...func(*config.PluginEntry)) (agent, error) {
	entry := config.PluginEntry{ID: "mcp", Config: json.RawMessage(settings)}
	for _, apply := range adjust {
		apply(&entry)
	}
	logs := gbytes.NewBuffer()
	h, err := plugins.New(ctx, harness.Options{
		DataDir:  GinkgoT().TempDir(),
		Logger:   slog.New(slog.NewTextHandler(io.MultiWriter(logs, GinkgoWriter), nil)),
		Settings: &config.Settings{Model: "demo/scripted", Permissions: config.Permissions{Mode: config.ModeAuto}},
		Entries:  []config.PluginEntry{entry, {ID: "demo-model"}},
	})
	if err != nil {
		return agent{logs: logs}, err
	}
	DeferCleanup(h.Close)
	return agent{h, must(h.CreateSession(ctx, api.SessionSettings{})).ID, logs}, nil
}

func start(ctx context.Context, settings string, adjust ...func(*config.PluginEntry)) agent {
	GinkgoHelper()
	return must(tryStart(ctx, settings, adjust...))
}

// call returns the result that the model gets.
func (a agent) call(ctx context.Context, tool, input string) string {
	GinkgoHelper()
	turn := must(a.Run(ctx, a.session, api.TurnRequest{Text: "/call " + tool + " " + input}))
	Expect(turn.Error).NotTo(HaveOccurred())
	return turn.Text
}

func (a agent) tools() (names []string) {
	for _, tool := range a.Context().Tools {
		if tool.Plugin == "mcp" {
			names = append(names, tool.Name)
		}
	}
	return names
}

func (a agent) warnings() []report.Warning { return a.Report().Warnings }

func (a agent) log() string { return string(a.logs.Contents()) }

func unavailable(server string) report.Warning {
	return report.Warning{Reason: report.WarningServerUnavailable, Name: server}
}
