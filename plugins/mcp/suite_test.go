package mcp_test

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/report"
	"github.com/oharness/oharness-operator/plugins"
	. "github.com/oharness/oharness-operator/test/testbed"
)

func TestMCP(t *testing.T) { RunSuite(t, "MCP") }

// A server that was down is tried again after a backoff of up to 30 seconds.
var _ = BeforeSuite(func() { SetDefaultEventuallyTimeout(time.Minute) })

func fileWith(content string) string { return filepath.Join(DirWith("file", content), "file") }

func isRunning(pid string) bool { return syscall.Kill(Must(strconv.Atoi(pid)), 0) == nil }

func textResult(text string) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}
}

func addTool(server *sdk.Server, name string, handler sdk.ToolHandler) {
	server.AddTool(&sdk.Tool{Name: name, InputSchema: json.RawMessage(`{"type": "object"}`)}, handler)
}

func fixedResult(result *sdk.CallToolResult) sdk.ToolHandler {
	return func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) { return result, nil }
}

// serverWith has tools that answer with their names.
func serverWith(tools ...string) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "test"}, &sdk.ServerOptions{PageSize: 20})
	for _, name := range tools {
		addTool(server, name, fixedResult(textResult(name)))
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

// agent is a harness with the plugin, and its log.
type agent struct {
	Agent
	logs *gbytes.Buffer
}

func optional(entry *config.PluginEntry) { entry.Required = new(false) }

// tryStart returns the agent's logs also with an error.
func tryStart(ctx context.Context, settings string, adjust ...func(*config.PluginEntry)) (agent, error) {
	listed := PluginEntry("mcp", settings)
	for _, apply := range adjust {
		apply(&listed)
	}
	logs := gbytes.NewBuffer()
	options := OptionsWith(listed)
	options.Logger = slog.New(slog.NewTextHandler(io.MultiWriter(logs, GinkgoWriter), nil))
	h, err := plugins.New(ctx, options)
	if err != nil {
		return agent{logs: logs}, err
	}
	DeferCleanup(h.Close)
	session := Must(h.CreateSession(ctx, api.SessionSettings{}))
	return agent{Agent{Harness: h, SessionID: session.ID}, logs}, nil
}

func start(ctx context.Context, settings string, adjust ...func(*config.PluginEntry)) agent {
	GinkgoHelper()
	return Must(tryStart(ctx, settings, adjust...))
}

// call returns the result that the model gets.
func (a agent) call(ctx context.Context, tool, input string) string {
	GinkgoHelper()
	return a.Say(ctx, "/call "+tool+" "+input)
}

func (a agent) tools() []string { return a.ToolNames("mcp") }

func (a agent) warnings() []report.Warning { return a.Report().Warnings }

func (a agent) log() string { return string(a.logs.Contents()) }

func unavailable(server string) report.Warning {
	return report.Warning{Reason: report.WarningServerUnavailable, Name: server}
}
