package plugins_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/client"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/plugin/module"
	"github.com/oharness/oharness-operator/harness/plugin/plugintest"
	"github.com/oharness/oharness-operator/harness/report"
	"github.com/oharness/oharness-operator/plugins"
	"github.com/oharness/oharness-operator/test/binary"
	"github.com/oharness/oharness-operator/test/everything"
)

const keyed = `{"key": "` + marker + `"}`

func do(what string) string { return `/call do {"what": "` + what + `"}` }

func asModule(id, path, settings string) config.PluginEntry {
	listed := entry(id, settings)
	listed.Module = path
	return listed
}

// alive reports whether a process runs. One that nobody has reaped does not.
func alive(pid string) bool {
	state, _ := exec.CommandContext(context.Background(), "ps", "-o", "state=", "-p", pid).Output()
	return len(state) > 0 && state[0] != 'Z'
}

var _ = Describe("A plugin that uses every contribution", Ordered, func() {
	var path string
	BeforeAll(func(ctx context.Context) {
		path = must(binary.Build(ctx, "test/everything/everything-module", GinkgoT().TempDir()))
	})

	for _, way := range []string{"compiled in", "as a module"} {
		It("keeps the contract and works, "+way, func(ctx context.Context) {
			p, options := everything.Plugin(), optionsWith(entry("everything", keyed))
			if options.Catalog = []plugin.Plugin{p}; way == "as a module" {
				p, options = must(module.Load(path, slog.New(slog.DiscardHandler))), optionsWith(asModule("everything", path, keyed))
			}
			plugintest.Check(GinkgoT(), p, keyed)
			options.Settings.Permissions.Deny = []string{"do(denied)"}
			a := start(ctx, options)
			seen := func() string { return must(a.Page(ctx, "all")).View.Sections[0].Text }

			asked, done := a.attend(ctx, do("connect"))
			Expect(a.answer(ctx, asked, api.ActionConnect).URL).To(Equal("https://example.com/consent"))
			Expect((<-done).Text).To(Equal("(no output)"))
			Expect(a.say(ctx, do("connect")+"\n"+do("forbidden")+"\n"+do("denied")+"\n"+`/call skill {"name": "all"}`)).
				To(MatchRegexp(`(?s)nobody attends.*not that.*denies it.*Body of all`))

			blocked, cancel := context.WithCancel(ctx)
			go func() {
				defer GinkgoRecover()
				defer cancel()
				Eventually(seen).Should(ContainSubstring("blocking"))
			}()
			Expect(a.turn(blocked, do("block")).State).To(Equal(api.TurnCancelled))
			for _, what := range []string{"start", "sessionStart", "turnStart", "afterTool", "turnEnd", "audit denied", "cancelled"} {
				Eventually(seen).Should(ContainSubstring(what))
			}

			a.session = must(a.CreateSession(ctx, api.SessionSettings{Model: new("every/model")})).ID
			Expect(a.say(ctx, "hi")).To(And(HavePrefix(`"kept"`), ContainSubstring("Section of everything")))
			for event := range must(a.Events(ctx, a.session, "")) {
				if event.Type == api.EventMessage && event.Calls == nil {
					Expect(event).To(And(HaveField("Reasoning", "one two"), HaveField("Usage.InputTokens", int64(7))))
					break
				}
			}
			Expect(a.turn(ctx, "fail").Error).To(Equal(&api.Error{Code: api.Code(plugin.ModelOutOfQuota), Message: "no more"}))

			must(a.UpdateSession(ctx, a.session, api.SessionSettings{Model: new("")}))
			a.turn(ctx, do("exit"))
			Eventually(a.Failed()).Should(BeClosed())
			Expect(a.RuntimePluginStatus()).To(ContainElement(
				report.Plugin{ID: "everything", Version: "1.2.3", Required: true, State: report.StateFailed, Phase: report.PhaseRun, Reason: report.ReasonExited}))
			Eventually(a.toolsOf).WithArguments("everything").Should(BeEmpty())
		})
	}

	It("is found by name in the home, gets no secret but over its pipe, and logs under its id", func(ctx context.Context) {
		GinkgoT().Setenv("SOME_KEY", marker)
		logs, options := gbytes.NewBuffer(), optionsWith(asModule("everything", "all", keyed))
		options.HomeDir, options.Logger = dirWith("plugins/README", ""), slog.New(slog.NewTextHandler(logs, nil))
		Expect(os.Symlink(path, filepath.Join(options.HomeDir, "plugins", "all"))).To(Succeed())
		Expect(harness.Check(harness.Options{HomeDir: options.HomeDir, Settings: options.Settings, Entries: options.Entries[:1], Logger: options.Logger})).
			To(HaveField("Plugins", ConsistOf(HaveField("Version", "1.2.3"))))
		Expect(string(logs.Contents())).NotTo(ContainSubstring("started"))

		a := start(ctx, options)
		Expect(a.say(ctx, do("environment"))).To(And(ContainSubstring("PATH="), Not(ContainSubstring(marker))))
		Expect(a.Close(ctx)).To(Succeed())
		Expect(logs).To(gbytes.Say(`plugin=everything line=.*started`))
		Expect(filepath.Join(options.DataDir, "disposed")).To(BeAnExistingFile())
	})

	It("is killed with its process group at the bound", func(ctx context.Context) {
		options := optionsWith(asModule("everything", path, `{"hang": true}`))
		h := must(plugins.New(ctx, options))
		a := agent{h, must(h.CreateSession(ctx, api.SessionSettings{})).ID}
		processes := strings.Fields(a.say(ctx, do("processes")))
		Expect(processes).To(And(HaveLen(2), HaveEach(Satisfy(alive))))
		began := time.Now()
		Expect(a.Close(ctx)).To(MatchError(ContainSubstring(`stop plugin "everything"`)))
		Expect(time.Since(began)).To(BeNumerically(">", 4*time.Second))
		for _, pid := range processes {
			Eventually(alive).WithArguments(pid).Should(BeFalse())
		}
	})

	It("makes the harness exit when it is required and dies, and does not outlive a harness that is killed", func(ctx context.Context) {
		home := demoHome(fmt.Sprintf(`, {"id": "everything", "module": %q, "config": {"hang": true}}`, path))
		lastWords := filepath.Join(home, "termination-log")
		boot := func() (*binary.Server, string) {
			server := must(binary.Serve(ctx, []string{"OHARNESS_HOME=" + home, "PATH=" + os.Getenv("PATH")}, oharness,
				"serve", "--listen=127.0.0.1:0", "--status-listen=127.0.0.1:0", "--termination-log", lastWords))
			c := &client.Client{URL: server.API}
			processes := strings.Fields(must(c.Run(ctx, must(c.CreateSession(ctx, api.SessionSettings{})).ID, api.TurnRequest{Text: do("processes")})).Text)
			DeferCleanup(func() { _ = syscall.Kill(-must(strconv.Atoi(processes[0])), syscall.SIGKILL) })
			return server, processes[0]
		}
		server, pid := boot()
		Expect(syscall.Kill(must(strconv.Atoi(pid)), syscall.SIGKILL)).To(Succeed())
		Expect(server.ExitCode()).To(Equal(1))
		Expect(parseReport(read(lastWords)).Plugins[0]).To(And(HaveField("Phase", report.PhaseRun), HaveField("Reason", report.ReasonExited)))

		server, pid = boot()
		server.Kill()
		Eventually(alive).WithArguments(pid).Should(BeFalse())
	})

	It("has its config parsed by the module", func(ctx context.Context) {
		Expect(plugins.New(ctx, optionsWith(asModule("everything", path, `{"key": 1}`)))).Error().To(MatchError(ContainSubstring("config: ConfigInvalid")))
	})
})

var _ = DescribeTable("A bad module fails with a reason of its own, and none of its text", func(ctx context.Context, script string, mode int, reason report.Reason) {
	path := filepath.Join(GinkgoT().TempDir(), "module")
	if mode != 0 {
		Expect(os.WriteFile(path, []byte("#!/bin/sh\n"+script), os.FileMode(mode))).To(Succeed())
	}
	_, err := plugins.New(ctx, optionsWith(asModule("bad", path, "")))
	failed, _ := errors.AsType[*harness.StartError](err)
	Expect(failed.Report.Plugins).To(ContainElement(report.Plugin{ID: "bad", Required: true, State: report.StateFailed, Phase: report.PhaseResolve, Reason: reason}))
	Expect(err.Error()).NotTo(ContainSubstring(marker))
},
	Entry("missing", "", 0, report.ReasonNotFound),
	Entry("not executable", "", 0o600, report.ReasonNotExecutable),
	Entry("exits", "exit 3", 0o700, report.ReasonExited),
	Entry("silent", "sleep 60", 0o700, report.ReasonUnresponsive),
	Entry("prints rubbish", "echo "+marker, 0o700, report.ReasonProtocolError),
	Entry("prints without end", "head -c 40000000 /dev/zero; sleep 60", 0o700, report.ReasonProtocolError),
	Entry("of another API version", `read l; echo '{"jsonrpc": "2.0", "id": 1, "result": {"protocolVersion": 1, "id": "bad", "version": "1", "apiVersion": 2}}'; read l`,
		0o700, report.ReasonIncompatibleAPI),
)

var _ = Describe("The examples", func() {
	It("work as a module in Go and in Python, and as a custom build", func(ctx context.Context) {
		dir, root := GinkgoT().TempDir(), must(binary.Root(ctx))
		a := start(ctx, optionsWith(asModule("hello-tools", must(binary.Build(ctx, "examples/hello-module", dir)), `{"greeting": "Hi"}`),
			asModule("words", filepath.Join(root, "examples", "words.py"), "")))
		Expect(a.say(ctx, `/call hello_greet {"name": "you"}`+"\n"+`/call words_count {"text": "één two three"}`)).To(Equal("Hi, you!\n\n3"))

		server := must(binary.Harness(ctx, must(binary.Build(ctx, "examples/custom-build", dir)), demoHome(`, {"id": "hello-tools"}`)))
		defer server.Kill()
		Expect(must((&client.Client{URL: server.API}).Context(ctx)).Tools).To(ContainElement(HaveField("Name", "hello_greet")))
	})

	It("embed a harness in a program outside this module", func(ctx context.Context) {
		root := must(binary.Root(ctx))
		const name = "github.com/oharness/oharness-operator"
		dir := dirWith("go.sum", read(root, "go.sum"), "hello/hello.go", read(root, "examples", "hello", "hello.go"),
			"main.go", strings.ReplaceAll(read(root, "examples", "embed", "main.go"), name+"/examples", "example.com/outside"),
			"go.mod", strings.Replace(read(root, "go.mod"), name, "example.com/outside", 1)+"require "+name+" v0.0.0\nreplace "+name+" => "+root)
		cmd := exec.CommandContext(ctx, "go", "run", ".")
		cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), "CGO_ENABLED=0", "GOPROXY=off"), GinkgoWriter
		Expect(cmd.Output()).To(BeEquivalentTo("completed Hello, world!\n"))
	})
})
