package everything_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/client"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/plugin/module"
	"github.com/oharness/oharness-operator/harness/plugin/plugintest"
	"github.com/oharness/oharness-operator/harness/report"
	"github.com/oharness/oharness-operator/plugins"
	"github.com/oharness/oharness-operator/test/binary"
	"github.com/oharness/oharness-operator/test/everything"
	. "github.com/oharness/oharness-operator/test/testbed"
)

func TestEverything(t *testing.T) { RunSuite(t, "Modules") }

// oharness is the path of the built command.
var oharness string

var _ = BeforeSuite(func(ctx context.Context) {
	oharness = Must(binary.Build(ctx, "cmd/oharness", GinkgoT().TempDir()))
})

const secretConfig = `{"key": "` + Marker + `"}`

func callDo(what string) string { return `/call do {"what": "` + what + `"}` }

// alive reports whether a process runs. One that nobody has reaped does not.
func alive(pid string) bool {
	state, _ := exec.CommandContext(context.Background(), "ps", "-o", "state=", "-p", pid).Output()
	return len(state) > 0 && state[0] != 'Z'
}

var _ = Describe("A plugin that uses every contribution", Ordered, func() {
	var path string
	BeforeAll(func(ctx context.Context) {
		path = Must(binary.Build(ctx, "test/everything/everything-module", GinkgoT().TempDir()))
	})

	for _, way := range []string{"compiled in", "as a module"} {
		It("keeps the contract and works, "+way, func(ctx context.Context) {
			p := everything.Plugin()
			options := OptionsWith(PluginEntry("everything", secretConfig))
			options.Catalog = []plugin.Plugin{p}
			if way == "as a module" {
				p = Must(module.Load(path, slog.New(slog.DiscardHandler)))
				options = OptionsWith(ModuleEntry("everything", path, secretConfig))
			}
			plugintest.Check(GinkgoT(), p, secretConfig)
			options.Settings.Permissions.Deny = []string{"do(denied)"}
			a := StartAgent(ctx, options)
			seen := func() string { return Must(a.Page(ctx, "all")).View.Sections[0].Text }

			question, done := a.RunUntilQuestion(ctx, callDo("connect"))
			Expect(a.AnswerWith(ctx, question, api.ActionConnect).URL).To(Equal("https://example.com/consent"))
			Expect((<-done).Text).To(Equal("(no output)"))
			Expect(a.Say(ctx,
				callDo("connect")+"\n"+callDo("forbidden")+"\n"+callDo("denied")+"\n"+`/call skill {"name": "all"}`)).
				To(MatchRegexp(`(?s)nobody attends.*not that.*denies it.*Note on all\n\nBody of all`))

			blocked, cancel := context.WithCancel(ctx)
			go func() {
				defer GinkgoRecover()
				defer cancel()
				Eventually(seen).Should(ContainSubstring("blocking"))
				for event := range Must(a.Events(ctx, a.SessionID, "")) {
					if event.Type == api.EventToolOutput {
						Expect(event).To(And(HaveField("Text", "live"), HaveField("Tool", "do")))
						break
					}
				}
			}()
			Expect(a.RunTurn(blocked, callDo("block")).State).To(Equal(api.TurnCancelled))
			for _, what := range []string{
				"start", "sessionStart", "turnStart", "afterTool", "turnEnd", "audit denied", "cancelled",
				"question about all",
			} {
				Eventually(seen).Should(ContainSubstring(what))
			}

			key := a.Say(ctx, callDo("key"))
			Expect(a.DeleteSession(ctx, a.SessionID)).To(Succeed())
			Expect(seen()).To(MatchRegexp(`deleting \d+-\d+\.`))
			Expect(seen()).To(ContainSubstring("deleting " + key + "."))

			a.SessionID = Must(a.CreateSession(ctx, api.SessionSettings{Model: new("every/model")})).ID
			Expect(a.Say(ctx, "hi")).To(And(HavePrefix(`"kept"`), ContainSubstring("Section of everything")))
			for event := range Must(a.Events(ctx, a.SessionID, "")) {
				if event.Type == api.EventMessage && event.Calls == nil {
					Expect(event).To(And(HaveField("Reasoning", "one two"), HaveField("Usage.InputTokens", int64(7))))
					break
				}
			}
			Expect(a.RunTurn(ctx, "fail").Error).
				To(Equal(&api.Error{Code: api.Code(plugin.ModelOutOfQuota), Message: "no more"}))

			Must(a.UpdateSession(ctx, a.SessionID, api.SessionSettings{Model: new("")}))
			a.RunTurn(ctx, callDo("exit"))
			Eventually(a.Failed()).Should(BeClosed())
			Expect(a.RuntimePluginStatus()).To(ContainElement(
				report.Plugin{
					ID: "everything", Version: "1.2.3", Required: true,
					State: report.StateFailed, Phase: report.PhaseRun, Reason: report.ReasonExited,
				}))
			Eventually(a.ToolNames).WithArguments("everything").Should(BeEmpty())
		})
	}

	It("gives and takes images, has prices, and says which model it lacks, as a module", func(ctx context.Context) {
		options := OptionsWith(ModuleEntry("everything", path, secretConfig))
		options.Settings.FallbackModels = []string{"seeing/other", "seeing/model"}
		a := StartAgent(ctx, options)
		ofTool, ofPrompt := PNG(1, 1), PNG(2, 2)
		a.Say(ctx, fmt.Sprintf(`/call do {"what": "image", "image": %q}`, base64.StdEncoding.EncodeToString(ofTool)))
		Must(a.UpdateSession(ctx, a.SessionID, api.SessionSettings{Model: new("seeing/model")}))
		request := api.TurnRequest{Text: "Look", Attachments: &api.Attachments{{Name: "a.png", Data: ofPrompt}}}
		Expect(a.Run(ctx, a.SessionID, request)).To(And(
			HaveField("Text", fmt.Sprintf("tool image/png %x;user image/png %x;", ofTool, ofPrompt)),
			HaveField("CostUSD", 0.01)))

		Must(a.UpdateSession(ctx, a.SessionID, api.SessionSettings{Model: new("every/model")}))
		Expect(a.RunTurn(ctx, "fail").Model).To(Equal("seeing/model"))
	})

	It("is found in the home, gets secrets over its pipe alone, and logs under its id", func(ctx context.Context) {
		GinkgoT().Setenv("SOME_KEY", Marker)
		logs := gbytes.NewBuffer()
		options := OptionsWith(ModuleEntry("everything", "all", secretConfig))
		options.HomeDir = DirWith("plugins/README", "")
		options.Logger = slog.New(slog.NewTextHandler(logs, nil))
		Expect(os.Symlink(path, filepath.Join(options.HomeDir, "plugins", "all"))).To(Succeed())
		moduleOnly := harness.Options{
			HomeDir: options.HomeDir, Settings: options.Settings, Entries: options.Entries[:1], Logger: options.Logger,
		}
		Expect(harness.Check(moduleOnly)).
			To(HaveField("Plugins", ConsistOf(HaveField("Version", "1.2.3"))))
		Expect(string(logs.Contents())).NotTo(ContainSubstring("started"))

		a := StartAgent(ctx, options)
		Expect(a.Say(ctx, callDo("environment"))).To(And(ContainSubstring("PATH="), Not(ContainSubstring(Marker))))
		Expect(a.Close(ctx)).To(Succeed())
		Expect(logs).To(gbytes.Say(`plugin=everything line=.*started`))
		Expect(filepath.Join(options.DataDir, "disposed")).To(BeAnExistingFile())
	})

	It("is killed with its process group at the bound", func(ctx context.Context) {
		options := OptionsWith(ModuleEntry("everything", path, `{"hang": true}`))
		h := Must(plugins.New(ctx, options))
		a := Agent{Harness: h, SessionID: Must(h.CreateSession(ctx, api.SessionSettings{})).ID}
		processes := strings.Fields(a.Say(ctx, callDo("processes")))
		Expect(processes).To(And(HaveLen(2), HaveEach(Satisfy(alive))))
		began := time.Now()
		Expect(a.Close(ctx)).To(MatchError(ContainSubstring(`stop plugin "everything"`)))
		Expect(time.Since(began)).To(BeNumerically(">", 4*time.Second))
		for _, pid := range processes {
			Eventually(alive).WithArguments(pid).Should(BeFalse())
		}
	})

	It("ends the harness when it is required and dies, and dies with a killed harness", func(ctx context.Context) {
		home := DemoHome(fmt.Sprintf(`{"id": "everything", "module": %q, "config": {"hang": true}}`, path))
		terminationLog := filepath.Join(home, "termination-log")
		boot := func() (*binary.Server, string) {
			server := Must(binary.Serve(ctx, []string{"OHARNESS_HOME=" + home, "PATH=" + os.Getenv("PATH")}, oharness,
				"serve", "--listen=127.0.0.1:0", "--status-listen=127.0.0.1:0", "--termination-log", terminationLog))
			c := &client.Client{URL: server.API}
			session := Must(c.CreateSession(ctx, api.SessionSettings{}))
			turn := Must(c.Run(ctx, session.ID, api.TurnRequest{Text: callDo("processes")}))
			processes := strings.Fields(turn.Text)
			DeferCleanup(func() { _ = syscall.Kill(-Must(strconv.Atoi(processes[0])), syscall.SIGKILL) })
			return server, processes[0]
		}
		server, pid := boot()
		Expect(syscall.Kill(Must(strconv.Atoi(pid)), syscall.SIGKILL)).To(Succeed())
		Expect(server.ExitCode()).To(Equal(1))
		Expect(ParseReport(ReadFile(terminationLog)).Plugins[0]).
			To(And(HaveField("Phase", report.PhaseRun), HaveField("Reason", report.ReasonExited)))

		server, pid = boot()
		server.Kill()
		Eventually(alive).WithArguments(pid).Should(BeFalse())
	})

	It("has its config parsed by the module", func(ctx context.Context) {
		Expect(plugins.New(ctx, OptionsWith(ModuleEntry("everything", path, `{"key": 1}`)))).Error().
			To(MatchError(ContainSubstring("config: ConfigInvalid")))
	})
})
