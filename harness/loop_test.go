package harness_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin"
)

func task(prompt string) string { return fmt.Sprintf(`call task {"prompt": %q}`, prompt) }

func sizeOf(request plugin.ModelRequest) int {
	encoded, _ := json.Marshal(request.Messages)
	return len(encoded) + len(request.System)
}

func isSummaryRequest(request plugin.ModelRequest) bool {
	return strings.HasPrefix(request.System, "You summarise")
}

var _ = Describe("The loop", func() {
	auto := config.Permissions{Mode: config.ModeAuto}

	It("runs read-only calls in parallel and others alone, with results in order", func(ctx context.Context) {
		var met sync.WaitGroup
		var running atomic.Int32
		met.Add(3)
		meet := plugin.Func("meet", "Meet", func(_ context.Context, in textInput) (string, error) {
			running.Add(1)
			defer running.Add(-1)
			met.Done()
			met.Wait()
			return in.Text, nil
		}, plugin.ReadOnly)
		alone := plugin.Func("alone", "Count", func(context.Context, textInput) (string, error) {
			return fmt.Sprint(running.Load()), nil
		})
		r := newRig().withTools(meet, alone).withPermissions(auto).start(ctx)
		prompt := `call meet {"text": "a"}
			call meet {"text": "b"}
			call meet {"text": "c"}
			call alone`
		Expect(r.turn(ctx, prompt).Text).To(Equal("a|b|c|0"))
	})

	It("answers bad input, a panic and a huge output with bounded results", func(ctx context.Context) {
		huge := plugin.Func("huge", "Huge", func(context.Context, textInput) (string, error) {
			return strings.Repeat("é", 1<<20), nil
		})
		panics := plugin.Func("panics", "Panic", func(context.Context, textInput) (string, error) { panic(secret) })
		r := newRig().withTools(echo("echo"), huge, panics).withPermissions(auto).start(ctx)
		Expect(r.turn(ctx, "call echo {\"text\": 1}\ncall echo {\"te\ncall nobody\ncall panics").Text).
			To(MatchRegexp(`^Not run: the tool did not accept.*\|Not run: the input was not.*\|` +
				`Not run: there is no tool.*\|The tool failed: it panicked$`))
		Expect(len(r.turn(ctx, "call huge").Text)).To(BeNumerically("~", 64<<10, 100))
	})

	It("runs no call of a reply that was cut off", func(ctx context.Context) {
		r := newRig().withTools(echo("echo", plugin.ReadOnly))
		r.stream = func(context.Context, plugin.ModelRequest, emitFunc) (plugin.Reply, error) {
			return plugin.Reply{Calls: []plugin.ToolCall{{Name: "echo"}}, Stop: plugin.StopCutOff}, nil
		}
		Expect(r.start(ctx).turn(ctx, "hi")).To(endWith(api.TurnFailed, api.CodeReplyCutOff))
		Expect(ofType(r.events(ctx, 1), api.EventToolResult)).To(BeEmpty())
	})

	DescribeTable("drops a reply past a limit, and takes the next turn", func(ctx context.Context, reply plugin.Reply) {
		r := newRig().withTools(echo("echo", plugin.ReadOnly))
		r.stream = func(context.Context, plugin.ModelRequest, emitFunc) (plugin.Reply, error) {
			r.stream = scriptedModel
			return reply, nil
		}
		Expect(r.start(ctx).turn(ctx, "hi")).
			To(And(endWith(api.TurnFailed, api.CodeTooLarge), HaveField("Text", BeEmpty())))
		Expect(r.turn(ctx, "call echo").State).To(Equal(api.TurnCompleted))
		Expect(ofType(r.events(ctx, 2), api.EventToolResult)).To(HaveLen(1))
	},
		Entry("of calls", plugin.Reply{Calls: slices.Repeat([]plugin.ToolCall{{Name: "echo"}}, 4097)}),
		Entry("of input", plugin.Reply{
			Calls: []plugin.ToolCall{{Name: "echo",
				Input: json.RawMessage(`{"text": "` + strings.Repeat("a", 4<<20) + `"}`)}},
		}),
		Entry("of text", plugin.Reply{Text: strings.Repeat("a", 4<<20+1), Usage: plugin.Usage{OutputTokens: 1}}),
	)

	It("stops a model that streams past the token limit", func(ctx context.Context) {
		r := newRig()
		r.options.Settings.Limits.MaxTokensPerTurn = 1000
		r.stream = func(ctx context.Context, _ plugin.ModelRequest, emit emitFunc) (plugin.Reply, error) {
			for ctx.Err() == nil {
				emit(plugin.Delta{Text: "and more "})
			}
			return plugin.Reply{}, ctx.Err()
		}
		Expect(r.start(ctx).turn(ctx, "hi")).To(endWith(api.TurnFailed, api.CodeMaxTokens))
	})

	It("takes a session's model and plan mode, and gives native data to its own model only", func(ctx context.Context) {
		r := newRig().withTools(echo("change")).withPermissions(auto)
		r.stream = func(ctx context.Context, request plugin.ModelRequest, emit emitFunc) (plugin.Reply, error) {
			reply, err := scriptedModel(ctx, request, emit)
			reply.Native = json.RawMessage(`"` + request.Model + `"`)
			return reply, err
		}
		r.start(ctx).turn(ctx, "one")
		Expect(r.UpdateSession(ctx, r.session,
			api.SessionSettings{Model: new("test/other"), PlanMode: new(true)})).Error().NotTo(HaveOccurred())
		Expect(r.turn(ctx, "call change").Text).To(ContainSubstring("plan mode"))
		last := r.requests.last()
		Expect(last.Model).To(Equal("other"))
		Expect(last.Messages[1].Native).To(BeNil())
		Expect(last.Messages[3].Native).To(MatchJSON(`"other"`))
	})

	It("closes an approval that a restart cuts off, and tells a late answer so", func(ctx context.Context) {
		r := newRig().withTools(echo("change")).start(ctx)
		done := r.startTurn(ctx, "call change")
		asked := r.awaitInteraction()
		Expect(r.Close(ctx)).To(Succeed())
		Expect(<-done).To(endWith(api.TurnInterrupted, api.CodeInterrupted))
		Expect(r.start(ctx).Answer(ctx, asked.ID, api.Answer{Action: api.ActionAllow})).Error().
			To(haveCode(api.CodeNotPending))
		Expect(ofType(r.events(ctx, 1), api.EventInteractionClosed)).
			To(ConsistOf(HaveField("Interaction.Outcome", api.OutcomeInterrupted)))
		Expect(r.turn(ctx, "hi").State).To(Equal(api.TurnCompleted))
	})
})

var _ = Describe("A subagent", func() {
	It("has a fresh context, the same gate and limits, and a bounded depth", func(ctx context.Context) {
		r := newRig().withTools(echo("look", plugin.ReadOnly), echo("change"))
		r.options.Settings.Limits.MaxSteps = 6
		r.start(ctx).turn(ctx, "a private remark")
		Expect(r.turn(ctx, task("call look\ncall change")).Text).
			To(MatchRegexp(`^look:\|Not run: it needs a person's approval`))
		Expect(r.requests.all()[2].Messages).To(HaveLen(1))
		Expect(r.turn(ctx, task(task(task("too deep")))).Text).To(ContainSubstring(`there is no tool "task"`))
		Expect(r.turn(ctx, strings.Repeat(task("call look")+"\n", 3))).To(endWith(api.TurnFailed, api.CodeMaxSteps))
		Expect(r.turn(ctx, "hi").State).To(Equal(api.TurnCompleted))
	})

	It("is reached by a cancel, in its tool and in its stream", func(ctx context.Context) {
		tool, entered := blockingTool("block")
		r := newRig().withTools(tool)
		r.stream = func(ctx context.Context, request plugin.ModelRequest, emit emitFunc) (plugin.Reply, error) {
			if request.Messages[0].Text == "hang" {
				entered <- struct{}{}
				<-ctx.Done()
			}
			return scriptedModel(ctx, request, emit)
		}
		r.start(ctx)
		for _, prompt := range []string{"call block", "hang"} {
			done := r.startTurn(ctx, task(task(prompt)))
			<-entered
			Expect(r.Cancel(ctx, r.session)).To(Succeed())
			Expect(<-done).To(endWith(api.TurnCancelled, api.CodeCancelled))
		}
		Expect(r.turn(ctx, "hi").State).To(Equal(api.TurnCompleted))
	})
})

var _ = Describe("Compaction", func() {
	bulky := plugin.Func("bulky", "Bulk", func(context.Context, textInput) (string, error) {
		return strings.Repeat("data ", 120), nil
	}, plugin.ReadOnly)
	// withWindow gives the rig a model that refuses a request of more bytes.
	withWindow := func(r *rig, bytes int, overflows *atomic.Int32) *rig {
		r.stream = func(ctx context.Context, request plugin.ModelRequest, emit emitFunc) (plugin.Reply, error) {
			switch {
			case sizeOf(request) > bytes:
				overflows.Add(1)
				return plugin.Reply{}, &plugin.ModelError{Kind: plugin.ModelContextOverflow, Message: "too long"}
			case isSummaryRequest(request):
				return plugin.Reply{Text: "the gist"}, nil
			case request.Messages[len(request.Messages)-1].Role == plugin.RoleTool:
				return plugin.Reply{Text: "done"}, nil
			}
			return scriptedModel(ctx, request, emit)
		}
		return r
	}

	It("fits 200 tool-heavy turns into a small window, and keeps the whole transcript", func(ctx context.Context) {
		var overflows atomic.Int32
		r := withWindow(newRig().withTools(bulky), 16_000, &overflows)
		r.options.Settings.Model = "test/small"
		r.start(ctx)
		for i := range 200 {
			if i == 100 {
				Expect(r.Close(ctx)).To(Succeed())
				r.start(ctx)
			}
			Expect(r.turn(ctx, "call bulky\ncall bulky").Error).NotTo(HaveOccurred())
		}
		Expect(overflows.Load()).To(BeZero())
		Expect(r.requests.last().Messages[0].Text).To(HaveSuffix("the gist"))
		Expect(ofType(r.events(ctx, 200), api.EventToolResult)).To(HaveLen(400))
	})

	It("follows an overflow error, and survives a prompt that can never fit", func(ctx context.Context) {
		var overflows atomic.Int32
		r := withWindow(newRig().withTools(bulky), 10_000, &overflows).start(ctx)
		for range 20 {
			Expect(r.turn(ctx, "call bulky\ncall bulky").Error).NotTo(HaveOccurred())
		}
		Expect(overflows.Load()).NotTo(BeZero())
		Expect(r.turn(ctx, strings.Repeat("long ", 4000))).
			To(endWith(api.TurnFailed, api.Code(plugin.ModelContextOverflow)))
		Expect(r.turn(ctx, "hi").Error).NotTo(HaveOccurred())
	})
})
