package plugins_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/client"
	"github.com/oharness/oharness-operator/harness/report"
	"github.com/oharness/oharness-operator/test/binary"
)

func demoHome(more string) string {
	return dirWith("config.json", `{"model": "demo/scripted"}`,
		"plugins.json", `{"runtimePlugins": [{"id": "demo-model"}, {"id": "demo-tool"}, {"id": "demo-connector"}`+more+`]}`)
}

// launch serves the real binary until the test ends.
func launch(home string, args ...string) (*binary.Server, *client.Client) {
	GinkgoHelper()
	server := must(binary.Harness(context.Background(), oharness, home, args...))
	DeferCleanup(server.Kill)
	return server, &client.Client{URL: server.API}
}

func get(ctx context.Context, url string) string {
	GinkgoHelper()
	response := must(http.DefaultClient.Do(must(http.NewRequestWithContext(ctx, http.MethodGet, url, nil))))
	defer response.Body.Close()
	Expect(response).To(HaveHTTPStatus(http.StatusOK))
	return string(must(io.ReadAll(response.Body)))
}

func parseReport(text string) (r report.Report) {
	GinkgoHelper()
	Expect(json.Unmarshal([]byte(text), &r)).To(Succeed())
	return r
}

var _ = Describe("oharness", func() {
	It("serves turns with a token that can change, and an open port with no secret", func(ctx context.Context) {
		tokenFile := filepath.Join(dirWith("token", "\ufefffirst\r\n"), "token")
		server, c := launch(demoHome(`, {"id": "audit-jsonl", "required": false, "config": {"path": "/dev/null/`+marker+`"}}`), "--token-file", tokenFile, "--revision=7")
		Expect(c.Models(ctx)).Error().To(HaveField("Code", api.CodeUnauthorized))
		c.Token = "first"
		session := must(c.CreateSession(ctx, api.SessionSettings{}))
		Expect(c.Run(ctx, session.ID, api.TurnRequest{Text: "hi"})).To(HaveField("State", api.TurnCompleted))
		write(tokenFile, "second")
		Expect(c.Models(ctx)).Error().To(HaveField("Code", api.CodeUnauthorized))

		status := get(ctx, server.Status+"/status")
		Expect(parseReport(status)).To(And(HaveField("Revision", int64(7)), HaveField("Plugins", ContainElement(
			report.Plugin{ID: "audit-jsonl", Version: "1.0.0", State: report.StateFailed, Phase: report.PhaseSetup, Reason: report.ReasonSetupFailed}))))
		metrics := get(ctx, server.Status+"/metrics")
		for _, series := range []string{
			`oharness_turns_total{state="completed"} 1`, `oharness_tool_calls_total{outcome="ok",tool="demo_echo"} 1`,
			`oharness_permission_decisions_total{decision="allow",source="mode"} 1`, `oharness_tokens_total{kind="input",provider="demo"}`,
			`oharness_plugin_state{plugin="audit-jsonl",state="failed"} 1`, `oharness_audit_events_dropped_total 0`,
		} {
			Expect(metrics).To(ContainSubstring(series))
		}
		Expect(status + metrics + server.Log()).NotTo(ContainSubstring(marker))
	})

	It("drains on SIGTERM: it stays ready, refuses new turns, takes an approval, and then exits", func(ctx context.Context) {
		server, c := launch(demoHome(""))
		first, second := must(c.CreateSession(ctx, api.SessionSettings{})), must(c.CreateSession(ctx, api.SessionSettings{}))
		var last api.Event
		for event, err := range c.Stream(ctx, first.ID, api.TurnRequest{Text: `/call demo_connector_post {"channel": "a", "text": "b"}`, Interactive: true}) {
			if last = must(event, err); event.Type != api.EventInteractionOpened {
				continue
			}
			Expect(server.Process.Signal(syscall.SIGTERM)).To(Succeed())
			Eventually(func() error {
				_, err := c.Run(ctx, second.ID, api.TurnRequest{Text: "hi"})
				return err
			}).Should(HaveField("Code", api.CodeShuttingDown))
			get(ctx, server.Status+"/readyz")
			must(c.Answer(ctx, event.Interaction.ID, api.ActionAllow))
		}
		Expect(last.Turn).To(And(HaveField("State", api.TurnCompleted), HaveField("Text", "Posted message 1 to a.")))
		Expect(server.ExitCode()).To(BeZero())
	})

	DescribeTable("leaves a termination message when it cannot start", func(ctx context.Context, home func() string, failure report.Failure, args ...string) {
		lastWords := filepath.Join(GinkgoT().TempDir(), "termination-log")
		server, err := binary.Harness(ctx, oharness, home(), append(args, "--termination-log", lastWords, "--revision=3")...)
		Expect(err).To(MatchError(ContainSubstring("code 1")))
		Expect(parseReport(read(lastWords))).To(And(HaveField("Failure", failure), HaveField("Revision", int64(3))))
		Expect(server.Log() + read(lastWords)).NotTo(ContainSubstring(marker))
	},
		Entry("an unknown plugin", func() string { return demoHome(`, {"id": "nobody"}`) }, report.FailurePlugin),
		Entry("an unknown model", func() string { return dirWith("config.json", `{"model": "nobody/x"}`) }, report.FailureUnknownModel),
		Entry("a broken file", func() string { return dirWith("config.json", `{"model": "a/b"}`, "plugins.json", `{"`+marker) }, report.FailureSettings),
		Entry("a rule that does not parse", func() string { return dirWith("config.json", `{"model": "a/b", "permissions": {"deny": ["a("]}}`) }, report.FailureSettings),
		Entry("an open address without a token", func() string { return demoHome("") }, report.FailureSettings, "--listen=:0"),
		Entry("a data directory in use", func() string { home := demoHome(""); launch(home); return home }, report.FailureDataLocked),
	)

	It("checks config without setting anything up", func(ctx context.Context) {
		check := func(home string) (report.Report, int) {
			cmd := exec.CommandContext(ctx, oharness, "check")
			cmd.Env = []string{"OHARNESS_HOME=" + home}
			out, _ := cmd.Output()
			return parseReport(string(out)), cmd.ProcessState.ExitCode()
		}
		audit := filepath.Join(GinkgoT().TempDir(), "audit.jsonl")
		home := demoHome(`, {"id": "audit-jsonl", "config": {"path": "` + audit + `"}}`)
		checked, code := check(home)
		Expect(code).To(BeZero())
		Expect(checked.Plugins).To(HaveEach(HaveField("State", report.StateStopped)))
		Expect([]string{audit, filepath.Join(home, "data")}).To(HaveEach(Not(BeAnExistingFile())))

		checked, code = check(demoHome(`, {"id": "audit-jsonl", "config": {"path": 1}}`))
		Expect(code).To(Equal(1))
		Expect(checked.Plugins).To(ContainElement(HaveField("Reason", report.ReasonConfigInvalid)))
	})
})
