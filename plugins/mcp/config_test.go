package mcp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/plugin/plugintest"
	"github.com/oharness/oharness-operator/plugins/mcp"
	. "github.com/oharness/oharness-operator/test/testbed"
)

var _ = Describe("A pasted config", func() {
	// fill puts in a server with the tools "a" and "b" that wants a header, and a script.
	var fill func(string) string
	BeforeEach(func() {
		handler := streamable(serverWith("a", "b"), nil)
		url := Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("X-Team") != "7" {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			handler.ServeHTTP(w, r)
		}))
		fill = strings.NewReplacer(
			"ADDRESS", `"`+url+`", "headers": {"X-Team": 7}`, "SCRIPT", fileWith(stdioServer),
		).Replace
	})

	It("keeps to the plugin contract", func() {
		plugintest.Check(GinkgoT(), mcp.Plugin(), fill(`{"mcpServers": {"s": {"url": ADDRESS}}}`))
	})

	DescribeTable("offers its tools", func(ctx context.Context, settings string, tools ...string) {
		a := start(ctx, fill(settings))
		Expect(a.tools()).To(ConsistOf(tools))
		Expect(a.warnings()).To(BeEmpty())
	},
		Entry("ours", `{"mcpServers": {"s": {"url": ADDRESS, "tools": ["a"], "required": true}}}`, "s__a"),
		Entry("Claude Desktop", `{"globalShortcut": "", "preferences": {},
			"mcpServers": {"s": {"command": "python3", "args": ["SCRIPT"]}}}`, "s__pid"),
		Entry("Claude Desktop on Windows",
			`{"mcpServers": {"s": {"command": "cmd", "args": ["/c", "python3.exe", "SCRIPT"]}}}`, "s__pid"),
		Entry("Claude Code", `{"mcpServers": {"s": {"type": "http", "url": ADDRESS}}}`, "s__a", "s__b"),
		Entry("Cursor", `{"mcpServers": {"s": {"command": "python3 SCRIPT"}}}`, "s__pid"),
		Entry("VS Code", `{"inputs": [{"type": "promptString", "id": "script", "default": "SCRIPT"}], "servers": {
			"s": {"type": "stdio", "command": "python3", "args": ["${input:script}"], "gallery": true}}}`, "s__pid"),
		Entry("VS Code's settings", `{"mcp": {"inputs": [], "servers": {"s": {"url": ADDRESS}}}}`, "s__a", "s__b"),
		Entry("VS Code's dotted settings", `{"mcp.servers": {"s": {"url": ADDRESS}}}`, "s__a", "s__b"),
		Entry("Windsurf", `{"mcpServers": {"s": {"serverUrl": ADDRESS, "disabledTools": ["a"]}}}`, "s__b"),
		Entry("Gemini CLI", `{"mcp": {"excluded": ["t"]}, "mcpServers": {"t": {"command": "absent"}, "s": {
			"httpUrl": ADDRESS, "timeout": 5, "trust": true,
			"includeTools": ["a", "b"], "excludeTools": ["b"]}}}`, "s__a"),
		Entry("Cline", `{"mcpServers": {"off": {"command": "absent", "disabled": true},
			"s": {"type": "streamableHttp", "url": ADDRESS, "autoApprove": [], "alwaysAllow": []}}}`, "s__a", "s__b"),
		Entry("a transport", `{"mcpServers": {"s": {"transport": "streamable-http", "url": ADDRESS}}}`, "s__a", "s__b"),
		Entry("the wrong transport", `{"mcpServers": {"s": {"transport": "sse", "url": ADDRESS}}}`, "s__a", "s__b"),
		Entry("two allowlists",
			`{"mcpServers": {"s": {"url": ADDRESS, "tools": ["a"], "includeTools": ["*"]}}}`, "s__a"),
		Entry("nothing enabled", `{"mcpServers": {"s": {"command": "absent", "enabled": false}}}`),
	)

	It("gives a command its arguments, directory and variables as they are written", func(ctx context.Context) {
		envFile := fileWith("\ufeff# note\r\nexport PRICE=\"$FIVE each\"\r\nPORT=1\r\n")
		dir := Must(filepath.EvalSymlinks(filepath.Dir(envFile)))
		a := start(ctx, fill(fmt.Sprintf(`{"servers": {"s": {"command": "python3", "cwd": %q, "envFile": %q,
			"args": ["SCRIPT", 8080, true, "${HOME}"], "env": {"PORT": 10000000, "DEBUG": false}}}}`, dir, envFile)))
		var got struct {
			Args []string
			Cwd  string
			Env  map[string]string
		}
		Expect(json.Unmarshal([]byte(a.call(ctx, "s__pid", `{"then": "describe"}`)), &got)).To(Succeed())
		Expect(got.Args).To(Equal([]string{"8080", "true", "${HOME}"}))
		Expect(got.Cwd).To(Equal(dir))
		Expect(got.Env).To(And(
			HaveKeyWithValue("PORT", "10000000"), HaveKeyWithValue("DEBUG", "false"),
			HaveKeyWithValue("PRICE", "$FIVE each"),
		))
	})

	DescribeTable("leaves out and names an entry that cannot work", func(ctx context.Context, entry, cause string) {
		a := start(ctx, fill(`{"servers": {"s": {"url": ADDRESS}, "odd": `+entry+`}}`))
		Expect(a.tools()).To(ConsistOf("s__a", "s__b"))
		Expect(a.warnings()).To(ConsistOf(unavailable("odd")))
		Expect(a.log()).To(ContainSubstring(cause))
	},
		Entry(nil, `{"command": "python3", "args": ["SCRIPT"], "env": {"KEY": "${input:key}"}}`, "uses ${input"),
		Entry(nil, `{"command": "python3", "args": ["SCRIPT", "${workspaceFolder}"]}`, "uses ${workspaceFolder"),
		Entry(nil, `{"command": "python3", "args": ["SCRIPT"], "envFile": "/absent"}`, "envFile cannot be read"),
		Entry(nil, `{"command": "python3", "args": ["SCRIPT"], "sandboxEnabled": true}`, "sandbox"),
		Entry(nil, `{"command": "absent"}`, "does not exist"),
		Entry(nil, `{"type": "ws", "url": "ws://localhost"}`, "http or https url"),
	)

	DescribeTable("is refused with the name of its mistake", func(ctx context.Context, settings, field string) {
		a, err := tryStart(ctx, fill(settings))
		Expect(err).To(MatchError(ContainSubstring("ConfigInvalid")))
		Expect(a.log()).To(ContainSubstring(field))
	},
		Entry(nil, `{"mcpServers": {"my-server": {"url": ADDRESS, "tool": ["a"]}}}`, "mcpServers.my-server.tool "),
		Entry(nil, `{"servers": {"s": {"comand": "a"}}}`, "servers.s.comand "),
		Entry(nil, `{"servers": {"s": {"command": "a", "env": {"A": {}}}}}`, "servers.s.env "),
		Entry(nil, `{"mcpServer": {"s": {"url": ADDRESS}}}`, "field=mcpServer "),
		Entry(nil, `{"mcpServers": {"s": {"url": ADDRESS, "callTimeout": "30"}}}`, "callTimeout"),
		Entry(nil, `{"mcpServers": {"s": {"url": ADDRESS}}, "servers": {"s": {"url": ADDRESS}}}`, "defined twice"),
	)
})
