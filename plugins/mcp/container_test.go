package mcp_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins"
	"github.com/oharness/oharness-operator/plugins/mcp"
	"github.com/oharness/oharness-operator/test/binary"
	. "github.com/oharness/oharness-operator/test/testbed"
)

var _ = Describe("A server in a tool container", Ordered, ContinueOnFailure, func() {
	const everything = "node_modules/@modelcontextprotocol/server-everything"
	var oharness, dir, installed string
	var logs *gbytes.Buffer

	BeforeAll(func(ctx context.Context) {
		installed = serverDir("MCP_EVERYTHING_DIR")
		oharness = Must(binary.Build(ctx, "cmd/oharness", GinkgoT().TempDir()))
	})

	BeforeEach(func() {
		// The path of a socket must be short.
		dir = Must(os.MkdirTemp("", "node"))
		DeferCleanup(os.RemoveAll, dir)
		logs = gbytes.NewBuffer()
	})

	// startContainer runs the command server with an environment of its own, where npx finds the package installed.
	startContainer := func() (stop func()) {
		cmd := exec.CommandContext(
			context.Background(),
			oharness,
			"sandbox",
			"--listen",
			"unix:"+dir+"/s",
			"--dir",
			dir,
		)
		cmd.Dir = installed
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "npm_config_offline=true", "OWN=container", "KEY=container"}
		cmd.Stderr = GinkgoWriter
		Expect(cmd.Start()).To(Succeed())
		stop = sync.OnceFunc(func() {
			Expect(cmd.Process.Signal(syscall.SIGTERM)).To(Succeed())
			Expect(cmd.Wait()).To(Succeed())
		})
		DeferCleanup(stop)
		return stop
	}
	optionsFor := func(settings string) harness.Options {
		options := OptionsWith(PluginEntry("mcp", settings))
		options.Settings.ToolContainers = map[string]string{"node": "unix:" + dir + "/s"}
		options.Logger = slog.New(slog.NewTextHandler(logs, nil))
		return options
	}
	oneServer := func(fields string) string { return `{"mcpServers": {"s": {"container": "node", ` + fields + `}}}` }

	It("runs from its README's block, with its own variables, and across a restart", func(ctx context.Context) {
		GinkgoT().Setenv("TZ", "of-the-harness")
		block := readmeBlock(filepath.Join(installed, everything, "README.md"), `"npx"`)
		block = strings.Replace(block, `"command"`, `"container": "node", "env": {"KEY": "x"}, "command"`, 1)
		// The container comes up only once the harness is setting its plugins up.
		options := optionsFor(block)
		settingUp := make(chan struct{})
		options.Plugins = []plugin.Plugin{plugin.Define("first", "1", func(*plugin.Registrar, plugin.NoConfig) error {
			close(settingUp)
			return nil
		})}
		started := make(chan *harness.Harness, 1)
		go func() {
			defer GinkgoRecover()
			defer close(started)
			started <- Must(plugins.New(ctx, options))
		}()
		<-settingUp
		stop := startContainer()
		h := <-started
		DeferCleanup(h.Close)
		a := agent{Agent{Harness: h, SessionID: Must(h.CreateSession(ctx, api.SessionSettings{})).ID}, logs}

		Eventually(a.warnings).Should(BeEmpty())
		Expect(a.call(ctx, "everything__get-env", `{}`)).To(And(
			ContainSubstring(`"KEY": "x"`), ContainSubstring(`"OWN": "container"`), ContainSubstring(`"HOME": "`+dir),
			Not(ContainSubstring("of-the-harness"))))
		long := strings.Repeat("long ", 8000)
		Expect(a.call(ctx, "everything__echo", `{"message": "`+long+`."}`)).To(Equal("Echo: " + long + "."))

		stop()
		Eventually(a.warnings).Should(ConsistOf(unavailable("everything")))
		startContainer()
		Eventually(a.warnings).Should(BeEmpty())
		Expect(a.call(ctx, "everything__echo", `{"message": "b"}`)).To(Equal("Echo: b"))
	})

	It("has its log masked, and leaves no process when the harness stops", func(ctx context.Context) {
		startContainer()
		// One process leaves the session, and the other outlasts the end of its input.
		script := fmt.Sprintf(`echo "key $TOKEN" >&2; setsid sleep 600 & echo $$ $! >%s/pids; `+
			`node %s/dist/index.js; exec sleep 600`, dir, everything)
		settings := oneServer(fmt.Sprintf(`"command": "cmd", "args": ["/c", "sh", "-c", %q], "env": {"TOKEN": %q}`,
			script, Marker))
		a := StartAgent(ctx, optionsFor(settings))
		Expect(a.Say(ctx, `/call s__echo {"message": "a"}`)).To(Equal("Echo: a"))
		Eventually(logs).Should(gbytes.Say(`line="key `))
		Expect(string(logs.Contents())).NotTo(ContainSubstring(Marker))
		pids := strings.Fields(ReadFile(dir, "pids"))
		Expect(pids).To(HaveExactElements(Satisfy(isRunning), Satisfy(isRunning)))
		Expect(a.Close(ctx)).To(Succeed())
		Eventually(func() []string { return pids }).ShouldNot(ContainElement(Satisfy(isRunning)))
	})

	DescribeTable(
		"says why it cannot start",
		func(ctx context.Context, fields, cause string) {
			startContainer()
			Expect(plugins.New(ctx, optionsFor(oneServer(fields)))).Error().To(HaveOccurred())
			Expect(string(logs.Contents())).To(ContainSubstring(cause))
		},
		Entry("without its command", `"command": "no-such-program"`, "command not found in container node"),
		Entry(
			"without its directory",
			`"command": "node", "cwd": "gone"`,
			"directory does not exist in container node",
		),
		Entry("when its command exits", `"command": "true"`, "the server has exited"),
	)

	DescribeTable("is rejected by the check", func(settings, problem string) {
		options := optionsFor(settings)
		options.Catalog = []plugin.Plugin{mcp.Plugin()}
		options.Entries = options.Entries[:1]
		Expect(harness.Check(options)).Error().To(MatchError(ContainSubstring("mcp")))
		Expect(string(logs.Contents())).To(ContainSubstring(problem))
	},
		Entry("if there is no such container", `{"mcpServers": {"s": {"container": "python", "command": "uvx"}}}`,
			`field=mcpServers.s.container problem="is \"python\", which is not in toolContainers (node)"`),
		Entry("if it has a url", oneServer(`"url": "http://127.0.0.1:1"`), "needs a command to run in its container"))
})
