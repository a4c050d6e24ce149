package oharness_test

import (
	"context"
	"os/exec"
	"path/filepath"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/report"
	"github.com/oharness/oharness-operator/test/binary"
	. "github.com/oharness/oharness-operator/test/testbed"
)

var _ = Describe("oharness", func() {
	It("serves turns with a token that can change, and an open port with no secret", func(ctx context.Context) {
		tokenFile := filepath.Join(DirWith("token", "\ufefffirst\r\n"), "token")
		home := DemoHome(`{"id": "audit-jsonl", "required": false, "config": {"path": "/dev/null/` + Marker + `"}}`)
		server, c := launch(home, "--token-file", tokenFile, "--revision=7")
		Expect(c.Models(ctx)).Error().To(HaveField("Code", api.CodeUnauthorized))
		c.Token = "first"
		session := Must(c.CreateSession(ctx, api.SessionSettings{}))
		Expect(c.Run(ctx, session.ID, api.TurnRequest{Text: "hi"})).To(HaveField("State", api.TurnCompleted))
		WriteFile(tokenFile, "second")
		Expect(c.Models(ctx)).Error().To(HaveField("Code", api.CodeUnauthorized))

		status := get(ctx, server.Status+"/status")
		Expect(ParseReport(status).Revision).To(BeEquivalentTo(7))
		Expect(ParseReport(status).Plugins).To(ContainElement(report.Plugin{
			ID: "audit-jsonl", Version: "1.0.0",
			State: report.StateFailed, Phase: report.PhaseSetup, Reason: report.ReasonSetupFailed,
		}))
		metrics := get(ctx, server.Status+"/metrics")
		for _, series := range []string{
			`oharness_turns_total{state="completed"} 1`,
			`oharness_tool_calls_total{outcome="ok",tool="demo_echo"} 1`,
			`oharness_permission_decisions_total{decision="allow",source="mode"} 1`,
			`oharness_tokens_total{kind="input",provider="demo"}`,
			`oharness_plugin_state{plugin="audit-jsonl",state="failed"} 1`,
			`oharness_audit_events_dropped_total 0`,
		} {
			Expect(metrics).To(ContainSubstring(series))
		}
		Expect(status + metrics + server.Log()).NotTo(ContainSubstring(Marker))
	})

	It("stays ready, refuses new turns and takes an approval while SIGTERM drains it", func(ctx context.Context) {
		server, c := launch(DemoHome())
		first := Must(c.CreateSession(ctx, api.SessionSettings{}))
		second := Must(c.CreateSession(ctx, api.SessionSettings{}))
		var last api.Event
		request := api.TurnRequest{Text: `/call demo_connector_post {"channel": "a", "text": "b"}`, Interactive: true}
		for event, err := range c.Stream(ctx, first.ID, request) {
			last = Must(event, err)
			if event.Type != api.EventInteractionOpened {
				continue
			}
			Expect(server.Process.Signal(syscall.SIGTERM)).To(Succeed())
			Eventually(func() error {
				_, err := c.Run(ctx, second.ID, api.TurnRequest{Text: "hi"})
				return err
			}).Should(HaveField("Code", api.CodeShuttingDown))
			get(ctx, server.Status+"/readyz")
			Must(c.Answer(ctx, event.Interaction.ID, api.ActionAllow))
		}
		Expect(last.Turn).To(And(HaveField("State", api.TurnCompleted), HaveField("Text", "Posted message 1 to a.")))
		Expect(server.ExitCode()).To(BeZero())
	})

	DescribeTable("leaves a termination message when it cannot start",
		func(ctx context.Context, home func() string, failure report.Failure, args ...string) {
			terminationLog := filepath.Join(GinkgoT().TempDir(), "termination-log")
			server, err := binary.Harness(ctx, oharness, home(),
				append(args, "--termination-log", terminationLog, "--revision=3")...)
			Expect(err).To(MatchError(ContainSubstring("code 1")))
			Expect(ParseReport(ReadFile(terminationLog))).
				To(And(HaveField("Failure", failure), HaveField("Revision", int64(3))))
			Expect(server.Log() + ReadFile(terminationLog)).NotTo(ContainSubstring(Marker))
		},
		Entry("an unknown plugin", func() string { return DemoHome(`{"id": "nobody"}`) }, report.FailurePlugin),
		Entry("an unknown model", func() string { return DirWith("config.json", `{"model": "nobody/x"}`) },
			report.FailureUnknownModel),
		Entry("a broken file",
			func() string { return DirWith("config.json", `{"model": "a/b"}`, "plugins.json", `{"`+Marker) },
			report.FailureSettings),
		Entry("a rule that does not parse",
			func() string { return DirWith("config.json", `{"model": "a/b", "permissions": {"deny": ["a("]}}`) },
			report.FailureSettings),
		Entry("an open address without a token", func() string { return DemoHome() }, report.FailureSettings,
			"--listen=:0"),
		Entry("a data directory in use", func() string {
			home := DemoHome()
			launch(home)
			return home
		}, report.FailureDataLocked),
	)

	It("checks config without setting anything up", func(ctx context.Context) {
		check := func(home string) (report.Report, int) {
			cmd := exec.CommandContext(ctx, oharness, "check")
			cmd.Env = []string{"OHARNESS_HOME=" + home}
			out, _ := cmd.Output()
			return ParseReport(string(out)), cmd.ProcessState.ExitCode()
		}
		audit := filepath.Join(GinkgoT().TempDir(), "audit.jsonl")
		home := DemoHome(`{"id": "audit-jsonl", "config": {"path": "` + audit + `"}}`)
		checked, code := check(home)
		Expect(code).To(BeZero())
		Expect(checked.Plugins).To(HaveEach(HaveField("State", report.StateStopped)))
		Expect([]string{audit, filepath.Join(home, "data")}).To(HaveEach(Not(BeAnExistingFile())))

		checked, code = check(DemoHome(`{"id": "audit-jsonl", "config": {"path": 1}}`))
		Expect(code).To(Equal(1))
		Expect(checked.Plugins).To(ContainElement(HaveField("Reason", report.ReasonConfigInvalid)))
	})
})
