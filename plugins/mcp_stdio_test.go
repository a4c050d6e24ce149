package plugins_test

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/plugin/plugintest"
	"github.com/oharness/oharness-operator/plugins/mcp"
)

// stdioServer answers with its process id, and misbehaves as the call's "then" says.
const stdioServer = `
import json, os, sys, time
for line in sys.stdin:
    request = json.loads(line)
    if "id" not in request:
        continue
    then = request.get("params", {}).get("arguments", {}).get("then")
    if then == "ignore":
        continue
    text = "a" * (17 << 20) if then == "flood" else str(os.getpid())
    info = {"name": "s", "version": "1"}
    result = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info},
        "ping": {},
        "tools/list": {"tools": [{"name": "pid", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": text}]},
    }.get(request["method"])
    reply = {"error": {"code": -32601, "message": "no"}} if result is None else {"result": result}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
    if then == "stall":
        time.sleep(120)
`

var _ = Describe("A stdio MCP server", func() {
	large := `{"text": "` + strings.Repeat("a", 200_000) + `"}`
	launch := func(callTimeout string) *plugintest.Running {
		script := filepath.Join(dirWith("server.py", stdioServer), "server.py")
		const format = `{"mcpServers": {"s": {"command": "python3", "args": [%q], "callTimeout": %q}}}`
		settings := fmt.Sprintf(format, script, callTimeout)
		return plugintest.Start(GinkgoT(), mcp.Plugin(), settings, plugin.Environment{})
	}
	// calling does not hold up the spec when the call never returns.
	calling := func(ctx context.Context, m *plugintest.Running, input string) <-chan error {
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
		stalled := must(m.Call(ctx, "s__pid", `{"then": "stall"}`))
		Eventually(calling(ctx, m, input)).Should(Receive(timedOut))
		Expect(m.Call(ctx, "s__pid", input)).NotTo(Equal(stalled))
		Expect(alive(stalled)).To(BeFalse())
	},
		Entry("with a small call", "{}"),
		Entry("with a call that its pipe cannot hold", large),
	)

	It("that stops reading holds up neither a cancelled call nor shutdown", func(ctx context.Context) {
		m := launch("1h")
		stalled := must(m.Call(ctx, "s__pid", `{"then": "stall"}`))
		afterThePing, cancel := context.WithTimeout(ctx, 4*time.Second)
		defer cancel()
		Eventually(calling(afterThePing, m, large)).Should(Receive(HaveOccurred()))
		Expect(m.Stop()).To(Succeed())
		Expect(alive(stalled)).To(BeFalse())
	})

	It("that still reads keeps its process after a call has timed out", func(ctx context.Context) {
		m := launch("3s")
		pid := must(m.Call(ctx, "s__pid", "{}"))
		Expect(m.Call(ctx, "s__pid", `{"then": "ignore"}`)).Error().To(timedOut)
		Expect(m.Call(ctx, "s__pid", large)).To(Equal(pid))
	})

	It("that sends too long a line is told by the limit, and works again", func(ctx context.Context) {
		m := launch("1m")
		Expect(m.Call(ctx, "s__pid", `{"then": "flood"}`)).Error().To(MatchError(ContainSubstring("16 MiB")))
		must(m.Call(ctx, "s__pid", "{}"))
	})
})
