package plugins_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/plugin/plugintest"
	"github.com/oharness/oharness-operator/plugins"
	"github.com/oharness/oharness-operator/plugins/mcp"
)

const floodingModule = `#!/usr/bin/env python3
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    if "id" not in request:
        continue
    result = {
        "initialize": {"protocolVersion": 1, "id": "flood", "version": "1", "apiVersion": 1},
        "setup": {"tools": [{"name": "flood", "description": "Floods.", "inputSchema": {"type": "object"}}]},
    }.get(request["method"], {})
    if request["method"] == "tool.execute":
        result = {"text": "a" * (33 << 20)}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
`

var _ = Describe("A line over the limit is reported with the limit", func() {
	DescribeTable("from a model", func(ctx context.Context, format wireFormat) {
		p := replaying(format, events(strings.Repeat("a", 33<<20)))
		_, err := p.provider.Stream(ctx, hello, func(plugin.Delta) {})
		Expect(err).To(And(HaveField("Kind", plugin.ModelRejected), MatchError(ContainSubstring("32 MiB"))))
	},
		Entry("chat", chat), Entry("responses", responses), Entry("messages", messages),
	)

	DescribeTable("from an MCP server over HTTP", func(ctx context.Context, asJSON bool) {
		server := sdk.NewServer(&sdk.Implementation{Name: "test"}, nil)
		server.AddTool(&sdk.Tool{Name: "flood", InputSchema: json.RawMessage(`{"type": "object"}`)},
			func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
				text := &sdk.TextContent{Text: strings.Repeat("a", 17<<20)}
				return &sdk.CallToolResult{Content: []sdk.Content{text}}, nil
			})
		options := &sdk.StreamableHTTPOptions{JSONResponse: asJSON}
		url := serve(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, options))
		settings := `{"mcpServers": {"s": {"url": "` + url + `"}}}`
		m := plugintest.Start(GinkgoT(), mcp.Plugin(), settings, plugin.Environment{})
		_, err := m.Call(ctx, "s__flood", "{}")
		Expect(err).To(MatchError(ContainSubstring("16 MiB")))
	},
		Entry("in a stream", false), Entry("as JSON", true),
	)

	It("from a module, to the model and in the log", func(ctx context.Context) {
		path := filepath.Join(GinkgoT().TempDir(), "module")
		Expect(os.WriteFile(path, []byte(floodingModule), 0o700)).To(Succeed())
		listed := asModule("flood", path, "")
		listed.Required = new(false)
		logs, options := gbytes.NewBuffer(), optionsWith(listed)
		options.Logger = slog.New(slog.NewTextHandler(logs, nil))
		Expect(start(ctx, options).say(ctx, "/call flood {}")).To(ContainSubstring("32 MiB"))
		Eventually(logs).Should(gbytes.Say("32 MiB"))
	})
})

var _ = It("A module with too many audit sinks is logged with the limit", func(ctx context.Context) {
	path := filepath.Join(GinkgoT().TempDir(), "module")
	script := strings.Replace(floodingModule, `"setup": {`, `"setup": {"auditSinks": 65, `, 1)
	Expect(os.WriteFile(path, []byte(script), 0o700)).To(Succeed())
	logs, options := gbytes.NewBuffer(), optionsWith(asModule("flood", path, ""))
	options.Logger = slog.New(slog.NewTextHandler(logs, nil))
	Expect(plugins.New(ctx, options)).Error().To(HaveOccurred())
	Expect(logs).To(gbytes.Say("more audit sinks .* limit=64"))
})
