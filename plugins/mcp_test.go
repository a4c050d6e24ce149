package plugins_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin/plugintest"
	"github.com/oharness/oharness-operator/harness/report"
	"github.com/oharness/oharness-operator/plugins"
	"github.com/oharness/oharness-operator/plugins/mcp"
)

var _ = Describe("mcp", func() {
	var url string
	var calls atomic.Int32
	var current atomic.Pointer[sdk.StreamableHTTPHandler]

	// redeploy replaces the server by one that knows no session.
	redeploy := func() {
		server := sdk.NewServer(&sdk.Implementation{Name: "test"}, &sdk.ServerOptions{PageSize: 2})
		for _, name := range []string{"a.b", "a_b", "echo", "hang", "hidden", strings.Repeat("long", 20)} {
			tool := &sdk.Tool{Name: name, InputSchema: json.RawMessage(`{"type": "object"}`), Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true}}
			server.AddTool(tool, func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
				if calls.Add(1); name == "hang" {
					<-ctx.Done()
				}
				return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: name + " " + request.Extra.Header.Get("Authorization")}}}, nil
			})
		}
		current.Store(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
		DeferCleanup(func() {
			for session := range server.Sessions() {
				_ = session.Close()
			}
		})
	}
	settings := func(more string) string {
		return fmt.Sprintf(`{"mcpServers": {"off": {"command": "absent", "disabled": true},
			"my server": {"type": "http", "url": %q, "headers": {"Authorization": "Bearer %s"}, "autoApprove": ["echo"]%s}}}`, url, marker, more)
	}

	BeforeEach(func() {
		calls.Store(0)
		redeploy()
		url = serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "Bearer "+marker {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			current.Load().ServeHTTP(w, r)
		}))
	})

	It("offers every page of a pasted server's tools under valid names, none of them read-only", func(ctx context.Context) {
		plugintest.Check(GinkgoT(), mcp.Plugin(), settings(""))
		a := start(ctx, optionsWith(entry("mcp", settings(""))))
		Expect(a.toolsOf("mcp")).To(And(HaveLen(6), HaveEach(MatchRegexp(`^my_server__[\w-]{1,53}$`))))
		Expect(a.Context().Tools).NotTo(ContainElement(And(HaveField("Plugin", "mcp"), HaveField("ReadOnly", true))))
	})

	It("keeps to its allowlist, times out without repeating, and reconnects after a redeploy", func(ctx context.Context) {
		a := start(ctx, optionsWith(entry("mcp", strings.Replace(settings(`, "tools": ["echo", "hang"], "callTimeout": "1s"`), "my server", "s", 1))))
		Expect(a.toolsOf("mcp")).To(ConsistOf("s__echo", "s__hang"))
		Expect(a.say(ctx, "/call s__hang {}")).To(ContainSubstring("outcome unknown: the server did not answer in time"))
		redeploy()
		Expect(a.say(ctx, "/call s__echo {}")).To(Equal("echo Bearer [redacted]"))
		Expect(calls.Load()).To(BeEquivalentTo(2))
	})

	It("shows in status when it is optional and cannot reach a server, and logs why without the address", func(ctx context.Context) {
		logs := gbytes.NewBuffer()
		options := optionsWith(config.PluginEntry{ID: "mcp", Required: new(false), Config: fmt.Appendf(nil, `{"mcpServers": {"s": {"url": "%s/?key=%s"}}}`, url, marker)})
		options.Logger = slog.New(slog.NewTextHandler(logs, nil))
		Expect(start(ctx, options).RuntimePluginStatus()).To(ContainElement(And(HaveField("ID", "mcp"), HaveField("Reason", report.ReasonSetupFailed))))
		Expect(string(logs.Contents())).To(And(ContainSubstring("Unauthorized"), Not(ContainSubstring(marker))))
	})

	It("refuses a mistyped allowlist", func(ctx context.Context) {
		Expect(plugins.New(ctx, optionsWith(entry("mcp", settings(`, "tool": ["echo"]`))))).Error().To(MatchError(ContainSubstring("ConfigInvalid")))
	})
})

var _ = Describe("The MCP project's reference server", func() {
	It("is called over both transports, also after it restarts", func(ctx context.Context) {
		script := os.Getenv("MCP_REFERENCE_SERVER")
		if script == "" {
			Skip("MCP_REFERENCE_SERVER is not set; make test installs the server where npm is on the PATH")
		}
		probe := must(new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0"))
		address := probe.Addr().String()
		Expect(probe.Close()).To(Succeed())
		overHTTP := func() (stop func()) {
			cmd := exec.CommandContext(ctx, "node", script, "streamableHttp")
			cmd.Env = append(os.Environ(), "PORT="+strings.TrimPrefix(address, "127.0.0.1:"))
			Expect(cmd.Start()).To(Succeed())
			Eventually(func() error {
				conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
				if err != nil {
					return err
				}
				return conn.Close()
			}).Should(Succeed())
			return func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
		}
		stop := overHTTP()
		defer func() { stop() }()
		pidFile := filepath.Join(GinkgoT().TempDir(), "pid")
		a := start(ctx, optionsWith(entry("mcp", fmt.Sprintf(`{"mcpServers": {"web": {"url": "http://%s/mcp"},
			"local": {"command": "sh", "args": ["-c", "echo $$ >$0; exec node $1 stdio", %q, %q]}}}`, address, pidFile, script))))
		const both = `/call web__echo {"message": "a"}` + "\n" + `/call local__get-sum {"a": 2, "b": 3}`
		Expect(a.say(ctx, both)).To(MatchRegexp(`^Echo: a\s+The sum of 2 and 3 is 5`))

		pid := strings.TrimSpace(read(pidFile))
		Expect(syscall.Kill(must(strconv.Atoi(pid)), syscall.SIGKILL)).To(Succeed())
		stop()
		Expect(a.say(ctx, `/call web__echo {"message": "a"}`)).To(ContainSubstring("nothing was sent"))
		stop = overHTTP()
		Expect(a.say(ctx, both)).To(MatchRegexp(`^Echo: a\s+The sum of 2 and 3 is 5`))
		stop()
		stop = overHTTP()
		Expect(a.say(ctx, both)).To(MatchRegexp(`^Echo: a\s+The sum of 2 and 3 is 5`))
	})
})
