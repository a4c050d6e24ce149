package mcp_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/plugin/plugintest"
	"github.com/oharness/oharness-operator/plugins/mcp"
	. "github.com/oharness/oharness-operator/test/testbed"
)

// stdioServer answers with its process id, and misbehaves as the call's "then" says.
const stdioServer = `
import json, os, sys, time
quirk = os.environ.get("QUIRK")
for line in sys.stdin:
    request = json.loads(line)
    if request.get("method") == "server/discover" and quirk == "exits":
        sys.exit(1)
    if request.get("method") == "server/discover" and quirk == "silent":
        continue
    print(os.environ.get("NOISE", ""), end="")
    if "id" not in request:
        continue
    then = request.get("params", {}).get("arguments", {}).get("then")
    if then == "ignore":
        continue
    text = "a" * (17 << 20) if then == "flood" else str(os.getpid())
    if then == "exit":
        sys.exit(1)
    if then == "describe":
        text = json.dumps({"args": sys.argv[1:], "cwd": os.getcwd(), "env": dict(os.environ)})
    info = {"name": "s", "version": "1"}
    result = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info},
        "ping": {},
        "tools/list": {"tools": [{"name": "pid", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": text}]},
    }.get(request["method"])
    reply = {"error": {"code": -32601, "message": "no"}} if result is None else {"result": result}
    indent = 2 if quirk == "indents" else None
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}, indent=indent), flush=True)
    if then == "stall":
        time.sleep(120)
`

var _ = Describe("A stdio MCP server", func() {
	large := `{"text": "` + strings.Repeat("a", 200_000) + `"}`
	launch := func(callTimeout string) *plugintest.Running {
		const format = `{"mcpServers": {"s": {"command": "python3", "args": [%q], "callTimeout": %q}}}`
		settings := fmt.Sprintf(format, fileWith(stdioServer), callTimeout)
		return plugintest.Start(GinkgoT(), mcp.Plugin(), settings, plugin.Environment{})
	}
	// callAsync does not hold up the spec when the call never returns.
	callAsync := func(ctx context.Context, m *plugintest.Running, input string) <-chan error {
		done := make(chan error, 1)
		go func() {
			_, err := m.Call(ctx, "s__pid", input)
			done <- err
		}()
		return done
	}
	timedOut := MatchError(ContainSubstring("outcome unknown: the server did not answer in time"))

	DescribeTable("that stops reading times out, and is restarted", func(ctx context.Context, input string) {
		m := launch("3s")
		stalled := Must(m.Call(ctx, "s__pid", `{"then": "stall"}`))
		Eventually(callAsync(ctx, m, input)).Should(Receive(timedOut))
		Expect(m.Call(ctx, "s__pid", input)).NotTo(Equal(stalled))
		Expect(isRunning(stalled)).To(BeFalse())
	},
		Entry("with a small call", "{}"),
		Entry("with a call that its pipe cannot hold", large),
	)

	It("that stops reading holds up neither a cancelled call nor shutdown", func(ctx context.Context) {
		m := launch("1h")
		stalled := Must(m.Call(ctx, "s__pid", `{"then": "stall"}`))
		afterThePing, cancel := context.WithTimeout(ctx, 4*time.Second)
		defer cancel()
		Eventually(callAsync(afterThePing, m, large)).Should(Receive(HaveOccurred()))
		Expect(m.Stop()).To(Succeed())
		Expect(isRunning(stalled)).To(BeFalse())
	})

	It("that still reads keeps its process after a call has timed out", func(ctx context.Context) {
		m := launch("3s")
		pid := Must(m.Call(ctx, "s__pid", "{}"))
		Expect(m.Call(ctx, "s__pid", `{"then": "ignore"}`)).Error().To(timedOut)
		Expect(m.Call(ctx, "s__pid", large)).To(Equal(pid))
	})

	DescribeTable("keeps its process in spite of", func(ctx context.Context, env string) {
		const format = `{"mcpServers": {"s": {"command": "python3", "args": [%q], "env": %s}}}`
		a := start(ctx, fmt.Sprintf(format, fileWith(stdioServer), env))
		pid := a.call(ctx, "s__pid", "{}")
		Expect(isRunning(pid)).To(BeTrue())
		Expect(a.call(ctx, "s__pid", "{}")).To(Equal(pid))
	},
		Entry("a greeting", `{"NOISE": "Server running on stdio\r\n\n"}`),
		Entry("a prompt without a line break", `{"NOISE": "\ufeffready> "}`),
		Entry("a log in JSON", `{"NOISE": "{\"level\": 30, \"id\": 1}\n[1]\n42\n[INFO] up\n"}`),
		Entry("an object that is printed, or left open", `{"NOISE": "{\n  port: 1\n}\n{\n"}`),
		Entry("indented messages", `{"QUIRK": "indents"}`),
		Entry("an exit on a request before initialize", `{"QUIRK": "exits"}`),
		Entry("silence on a method that it does not know", `{"QUIRK": "silent"}`),
	)

	It("has its secrets masked in results and in the log, and its settings left", func(ctx context.Context) {
		const format = `{"mcpServers": {"s": {"command": "python3", "args": [%q],
			"env": {"AWS_REGION": "eu-north-1", "API_KEY": %q, "NOISE": "using %[2]s\n"}}}}`
		a := start(ctx, fmt.Sprintf(format, fileWith(stdioServer), Marker))
		Expect(a.call(ctx, "s__pid", `{"then": "describe"}`)).
			To(And(ContainSubstring(`"AWS_REGION": "eu-north-1"`), ContainSubstring(`"API_KEY": "[redacted]"`)))
		Expect(a.log()).To(And(ContainSubstring("using [redacted]"), Not(ContainSubstring(Marker))))
	})

	It("has no part of a secret logged where a long line of its errors is cut", func(ctx context.Context) {
		const format = `{"mcpServers": {"s": {"command": "sh", "env": {"API_KEY": %q, "PAD": %q},
			"args": ["-c", "echo $PAD$API_KEY >&2; exec python3 $0", %q]}}}`
		beginning := Marker[:len(Marker)-1]
		padding := strings.Repeat(".", 4096-len(beginning))
		a := start(ctx, fmt.Sprintf(format, Marker, padding, fileWith(stdioServer)))
		Eventually(a.log).Should(ContainSubstring("a long line is left out"))
		Expect(a.log()).NotTo(ContainSubstring(beginning))
	})

	It("that exits is started again, without a call to ask for it", func(ctx context.Context) {
		script := fileWith(stdioServer)
		a := start(ctx, fmt.Sprintf(`{"mcpServers": {"s": {"command": "python3", "args": [%q]}}}`, script))
		Expect(os.Rename(script, script+".away")).To(Succeed())
		Expect(a.call(ctx, "s__pid", `{"then": "exit"}`)).To(ContainSubstring("outcome unknown"))
		Eventually(a.warnings).Should(ConsistOf(unavailable("s")))
		Expect(a.tools()).To(ConsistOf("s__pid"))
		Expect(os.Rename(script+".away", script)).To(Succeed())
		Eventually(a.warnings).Should(BeEmpty())
	})

	It("that sends too long a line is told by the limit, and works again", func(ctx context.Context) {
		m := launch("1m")
		Expect(m.Call(ctx, "s__pid", `{"then": "flood"}`)).Error().To(MatchError(ContainSubstring("16 MiB")))
		Must(m.Call(ctx, "s__pid", "{}"))
	})
})
