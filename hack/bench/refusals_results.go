package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/plugin/module"
	"github.com/oharness/oharness-operator/test/binary"
)

const floodResult = `{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"*"}]}}` + "\n"

// measureRefusedResults has a turn call a tool behind which there is too much.
func measureRefusedResults(ctx context.Context, dir string) {
	measure := func(name, call, wanted string, entry config.PluginEntry) {
		r := refusal{name: name, wanted: wanted, model: "demo/scripted", plugins: []config.PluginEntry{entry}}
		r.prepare = func(home string) {
			huge := filepath.Join(home, "data", "workspace", "huge")
			write(huge, nil)
			check(os.Truncate(huge, tooMuch))
		}
		r.measureTurn(ctx, dir, "/call "+call)
	}
	entry := func(id, format string, args ...any) config.PluginEntry {
		return config.PluginEntry{ID: id, Config: fmt.Appendf(nil, format, args...)}
	}
	self := must(os.Executable())

	measure("An MCP line of 100 MB", "s__flood {}", "16 MiB",
		entry("mcp", `{"mcpServers": {"s": {"command": %q, "args": ["flood", "mcp"]}}}`, self))
	for _, reply := range []refusedReply{
		{name: "An MCP body of 100 MB", body: floodIn(floodResult, tooMuch), mediaType: "application/json"},
		{name: "An MCP event of 100 MB", body: floodIn(sse(floodResult), tooMuch)},
	} {
		server := httptest.NewServer(floodingMCP(reply))
		measure(reply.name, "s__flood {}", "16 MiB", entry("mcp", `{"mcpServers": {"s": {"url": %q}}}`, server.URL))
		server.Close()
	}

	program := filepath.Join(dir, "flood-module")
	check(os.WriteFile(program, fmt.Appendf(nil, "#!/bin/sh\nexec %q flood module\n", self), 0o700))
	measure("A module's line of 100 MB", "flood {}", "32 MiB",
		config.PluginEntry{ID: "flood", Module: program, Required: new(false)})

	gateway := httptest.NewServer(refusedReply{body: floodIn(`{"apps":"*"}`, tooMuch), mediaType: "application/json"})
	defer gateway.Close()
	measure("A gateway's reply of 100 MB", "cloud_app_tools {}", "8 MiB",
		entry("connector-cloud", `{"siteUrl": %q, "token": "token"}`, gateway.URL))

	measure("A file of 100 MB", `files_read {"path": "huge"}`, "larger than", entry("files", "{}"))

	token := filepath.Join(dir, "flood-token")
	write(token, []byte("token"))
	box := must(binary.Serve(ctx, []string{"PATH=" + os.Getenv("PATH")}, builtHarness,
		"sandbox", "--listen=127.0.0.1:0", "--dir="+filepath.Join(dir, "flood-sandbox"), "--token-file="+token))
	defer box.Kill()
	measure("A command's output of 100 MB", `shell {"command": "yes | head -c 100000000"}`, "left out",
		entry("shell", `{"url": %q, "tokenFile": %q}`, box.API, token))
}

// floodingMCP leaves the answer to a call to the reply.
func floodingMCP(reply http.Handler) http.HandlerFunc {
	server := mcpServerWith(func() {})
	rest := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if bytes.Contains(body, []byte("tools/call")) {
			reply.ServeHTTP(w, r)
			return
		}
		rest.ServeHTTP(w, r)
	}
}

func mcpServerWith(work func()) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "flood"}, nil)
	tool := &mcp.Tool{Name: "flood", InputSchema: json.RawMessage(`{"type": "object"}`)}
	server.AddTool(tool, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		work()
		return &mcp.CallToolResult{}, nil
	})
	return server
}

// serveFlood is an MCP server or a module, whose one tool floods the standard output.
func serveFlood(ctx context.Context, kind string) {
	out := os.Stdout
	work := func() { floodIn(floodResult, tooMuch).writeTo(out) }
	if kind == "mcp" {
		_ = mcpServerWith(work).Run(ctx, &mcp.StdioTransport{}) // The harness hangs up.
		return
	}
	module.Serve(plugin.Define("flood", "1.0.0", func(r *plugin.Registrar, _ struct{}) error {
		return r.Tool(plugin.Func("flood", "Floods", func(context.Context, struct{}) (string, error) {
			work()
			return "", nil
		}))
	}))
}
