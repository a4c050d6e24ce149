package harness_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/report"
)

// withoutSubject returns a tool that takes any input, as one of an MCP server does.
func withoutSubject(name string) plugin.Tool {
	return plugin.Tool{
		Name: name, Description: "Run", InputSchema: json.RawMessage(`{"type": "object"}`),
		Execute: func(context.Context, plugin.Call) (plugin.Result, error) { return plugin.Result{Text: "ran"}, nil },
	}
}

var _ = Describe("A guard", func() {
	auto := config.Permissions{Mode: config.ModeAuto}

	It("of a required plugin lets no call run once the plugin has exited", func(ctx context.Context) {
		var exit func()
		r := newRig().withPermissions(auto).withTools(echo("write")).withAudit()
		r.with(newPlugin("policy", func(reg *plugin.Registrar) error {
			exit = reg.Exit
			block := func(context.Context, plugin.BeforeTool) (plugin.Verdict, error) {
				return plugin.Verdict{Block: true}, nil
			}
			return errors.Join(reg.Tool(echo("policy_info")), reg.Hooks(plugin.Hooks{BeforeTool: block}))
		}))
		r.stream = func(ctx context.Context, request plugin.ModelRequest, emit emitFunc) (plugin.Reply, error) {
			defer GinkgoRecover()
			exit()
			Eventually(r.toolNames).ShouldNot(ContainElement("policy_info"))
			return scriptedModel(ctx, request, emit)
		}

		turn := r.start(ctx).turn(ctx, "call write")

		Expect(turn).To(endWith(api.TurnFailed, api.CodePluginFailed))
		Expect(turn.Error.Message).To(ContainSubstring(`"policy"`))
		Expect(ofType(r.events(ctx, 1), api.EventToolResult)).To(ConsistOf(HaveField("Text", HavePrefix("Not run"))))
	})

	DescribeTable("with no subject to match reads all the input", func(ctx context.Context, input string, runs bool) {
		rules := []string{"sh__run(*rm -rf*)"}
		for want, permissions := range map[string]config.Permissions{
			"denies it":                 {Mode: config.ModeAuto, Deny: rules},
			"needs a person's approval": {Mode: config.ModeAuto, Ask: rules},
		} {
			r := newRig().withPermissions(permissions).withTools(withoutSubject("sh__run")).start(ctx)
			if runs {
				want = "ran"
			}
			Expect(r.turn(ctx, "call sh__run "+input).Text).To(ContainSubstring(want))
		}
	},
		Entry(nil, `{"command": "cd / && rm -rf x"}`, false),
		Entry(nil, `{"n": 1.5, "steps": [{"run": "ls"}, {"run": "rm\u0020-rf x"}]}`, false),
		Entry(nil, `{"argv": ["rm", "-rf", "x"]}`, false),
		Entry(nil, `{"command": "rm -rf x", "command": "ls"}`, false),
		Entry(nil, `{"command": "ls", "rm -rf": true}`, true),
	)

	It("lets no argument satisfy the glob of an allow rule", func(ctx context.Context) {
		r := newRig().withPermissions(config.Permissions{Allow: []string{"sh__run(ls*)"}})
		r.withTools(withoutSubject("sh__run"))
		Expect(r.start(ctx).turn(ctx, `call sh__run {"note": "ls", "command": "rm x"}`).Text).To(HavePrefix("Not run"))
	})

	It("that can have no effect is named in a warning, and stops nothing", func(ctx context.Context) {
		r := newRig().withTools(echo("files_write"), withoutSubject("sh__run")).withPermissions(config.Permissions{
			Deny:  []string{"file_write", "files_write(a/*)", "sh__run(*rm*)", "skill"},
			Ask:   []string{"crm__*"},
			Allow: []string{"sh__run(ls*)", "sh__run(*)", "task(a*)", "*(a*)"},
		}).start(ctx)

		Expect(r.Report().Warnings).To(Equal([]report.Warning{
			{Reason: report.WarningRuleMatchesNoTool, Name: "file_write"},
			{Reason: report.WarningRuleMatchesNoTool, Name: "crm__*"},
			{Reason: report.WarningRuleNeedsSubject, Name: "sh__run(ls*)"},
			{Reason: report.WarningRuleNeedsSubject, Name: "task(a*)"},
		}))
		Expect(r.Context().Warnings[0].Message).To(ContainSubstring(`"file_write" matches no tool`))
	})

	It("is not blamed for the tools of a plugin that failed", func(ctx context.Context) {
		r := newRig().with(newPlugin("crm", func(*plugin.Registrar) error {
			return errWithSecret
		})).withEntries(optional("crm"))
		Expect(r.withPermissions(config.Permissions{Ask: []string{"crm__*"}}).start(ctx).Report().Warnings).
			To(BeEmpty())
	})

	It("of plan mode holds at once, also for a call that waits for approval", func(ctx context.Context) {
		r := newRig().withPermissions(config.Permissions{Allow: []string{"second"}}).withTools(echo("first"),
			echo("second"))
		done := r.start(ctx).startTurn(ctx, "call first\ncall second")
		question := r.awaitInteraction()

		Expect(r.UpdateSession(ctx, r.session, api.SessionSettings{PlanMode: new(true)})).
			To(HaveField("PlanMode", true))
		Expect(r.Answer(ctx, question.ID, api.Answer{Action: api.ActionAllow})).Error().NotTo(HaveOccurred())

		const refused = "Not run: plan mode allows only tools that change nothing"
		Expect((<-done).Text).To(Equal(refused + "|" + refused))
	})
})

var _ = Describe("A panic", func() {
	It("is logged once with its stack, and without its value", func(ctx context.Context) {
		r := newRig().withTools(plugin.Func("explode", "d", explode, plugin.ReadOnly)).start(ctx)
		Expect(r.turn(ctx, "call explode").Text).To(ContainSubstring("panicked"))
		Expect(r.logged()).To(And(ContainSubstring("harness_test.explode"), Not(ContainSubstring(secret))))
		Expect(strings.Count(r.logged(), "recovered from a panic")).To(Equal(1))
	})

	It("in a setup is logged with the runtime's own words", func(ctx context.Context) {
		r := newRig().with(newPlugin("broken", func(*plugin.Registrar) error {
			var faults []error
			return faults[len(secret)]
		}))
		_ = r.failToStart(ctx)
		Expect(r.logged()).To(And(ContainSubstring("index out of range"), ContainSubstring("guards_test.go")))
	})
})

func explode(context.Context, textInput) (string, error) { panic(secret) }
