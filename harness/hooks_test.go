package harness_test

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/plugin"
)

var _ = Describe("Hooks", func() {
	var r *rig
	var seen *syncList[string]
	var verdict func(plugin.BeforeTool) (plugin.Verdict, error)
	BeforeEach(func(ctx context.Context) {
		r = newRig()
		seen = &syncList[string]{}
		note := func(parts ...string) error {
			seen.add(fmt.Sprint(parts))
			return errWithSecret
		}
		r.withAudit().withTools(echo("look", plugin.ReadOnly),
			echo("post")).with(newPlugin("hooks", func(reg *plugin.Registrar) error {
			return reg.Hooks(plugin.Hooks{
				SessionStart: func(context.Context, plugin.SessionStart) error { return note("session") },
				TurnStart:    func(_ context.Context, e plugin.TurnStart) error { return note("turn", e.Text) },
				BeforeTool: func(_ context.Context, e plugin.BeforeTool) (plugin.Verdict, error) {
					return verdict(e)
				},
				AfterTool: func(_ context.Context, e plugin.AfterTool) error { return note("after", e.Result) },
				TurnEnd:   func(_ context.Context, e plugin.TurnEnd) error { return note("end", e.State) },
			})
		})).start(ctx)
	})

	It("follow a turn, and change nothing by failing or by editing what they see", func(ctx context.Context) {
		verdict = func(e plugin.BeforeTool) (plugin.Verdict, error) {
			seen.add("before " + e.Tool)
			clear(e.Input)
			return plugin.Verdict{}, nil
		}
		Expect(r.turn(ctx, `call look {"text":"x"}`).Text).To(Equal("look:x"))
		Expect(seen.all()).To(Equal([]string{
			"[session]", `[turn call look {"text":"x"}]`, "before look", "[after look:x]", "[end completed]",
		}))
		Expect(r.logged()).NotTo(ContainSubstring(secret))
	})

	It("cannot let a call skip the gate", func(ctx context.Context) {
		verdict = func(plugin.BeforeTool) (plugin.Verdict, error) { return plugin.Verdict{}, nil }
		Expect(r.turn(ctx, "call post").Text).To(HavePrefix("Not run: it needs a person's approval"))
	})

	DescribeTable("block a call before the gate", func(ctx context.Context, v plugin.Verdict, err error, text string) {
		verdict = func(plugin.BeforeTool) (plugin.Verdict, error) { return v, err }
		Expect(r.turn(ctx, "call look").Text).
			To(And(HavePrefix("Not run: "), ContainSubstring(text), Not(ContainSubstring(secret))))
		Expect(r.Close(ctx)).To(Succeed())
		Expect(r.audited.all()).To(BeEmpty())
	},
		Entry("by verdict", plugin.Verdict{Block: true, Reason: "not today"}, nil, "not today"),
		Entry("by failing", plugin.Verdict{}, errWithSecret, `the hook of plugin "hooks" failed`),
	)
})
