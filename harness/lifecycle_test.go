package harness_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/report"
)

// tracingPlugin returns a plugin that notes each step of its life, and runs fault in the one named.
func tracingPlugin(id string, steps *syncList[string], faultAt string, fault func() error) plugin.Plugin {
	step := func(name string) func(context.Context) error {
		return func(context.Context) error {
			steps.add(id + " " + name)
			if name == faultAt {
				return fault()
			}
			return nil
		}
	}
	return plugin.Plugin{ID: id, Version: "1", APIVersion: plugin.APIVersion,
		Configure: func(json.RawMessage, *slog.Logger) (plugin.Setup, error) {
			return func(r *plugin.Registrar) error {
				return errors.Join(r.Tool(echo(id+"_tool")), r.OnDispose(step("dispose first")),
					r.OnDispose(step("dispose second")),
					r.OnStart(step("start")), step("setup")(r.Context()))
			}, step("config")(context.Background())
		},
	}
}

var _ = Describe("The life of plugins", func() {
	var r *rig
	var steps *syncList[string]
	BeforeEach(func() {
		r = newRig()
		steps = &syncList[string]{}
	})
	healthy := func(id string) plugin.Plugin { return tracingPlugin(id, steps, "", nil) }

	It("parses all, sets up all, starts all, and disposes in reverse", func(ctx context.Context) {
		r.with(healthy("c"), healthy("b"), healthy("a")).withEntries(config.PluginEntry{ID: "b"},
			config.PluginEntry{ID: "c"}).start(ctx)
		Expect(r.Close(ctx)).To(Succeed())

		Expect(steps.all()).To(Equal([]string{
			"a config", "b config", "c config", "a setup", "b setup", "c setup", "a start", "b start", "c start",
			"c dispose second", "c dispose first",
			"b dispose second", "b dispose first",
			"a dispose second", "a dispose first",
		}))
		Expect(r.RuntimePluginStatus()).To(HaveEach(HaveField("State", report.StateStopped)))
	})

	faults := map[string]func() error{"fails": func() error {
		return errWithSecret
	}, "panics": func() error { panic(errWithSecret) }}
	for how, fault := range faults {
		DescribeTableSubtree("when a plugin "+how, func(phase report.Phase, reason report.Reason) {
			BeforeEach(func() { r.with(healthy("a"), tracingPlugin("bad", steps, string(phase), fault), healthy("z")) })
			disposed := func(id string) {
				GinkgoHelper()
				if phase == report.PhaseConfig {
					Expect(steps.all()).NotTo(ContainElement(id + " setup"))
				} else {
					Expect(steps.all()).To(ContainElements(id+" dispose second", id+" dispose first"))
				}
			}

			It("rolls back only that one if it is optional", func(ctx context.Context) {
				r.withEntries(optional("bad"), optional("z")).start(ctx)

				Expect(r.RuntimePluginStatus()).To(HaveExactElements(
					inState("a", report.StateActive), failedIn("bad", phase, reason), inState("z", report.StateActive)))
				Expect(r.toolNames()).To(ConsistOf("a_tool", "z_tool", "task"))
				disposed("bad")
				Expect(steps.all()).NotTo(ContainElement("a dispose first"))
				Expect(r.turn(ctx, "hi").State).To(Equal(api.TurnCompleted))
				Expect(fmt.Sprint(r.Context(), r.logged())).NotTo(ContainSubstring(secret))
			})

			It("rolls back everything if it is required, and shows none of its text", func(ctx context.Context) {
				failed := r.failToStart(ctx)

				Expect(failed.Report.Plugins).To(HaveExactElements(
					inState("a", report.StateStopped), failedIn("bad", phase, reason),
					inState("z", report.StateStopped)))
				Expect(failed).To(MatchError(ContainSubstring(`"bad"`)))
				Expect(errors.Is(failed, errWithSecret)).To(BeFalse())
				Expect(failed.Error() + r.logged()).NotTo(ContainSubstring(secret))
				disposed("bad")
				disposed("a")
				Expect(steps.all()).NotTo(ContainElement("z start"))

				By("releasing the data directory too")
				r.options.Plugins = nil
				r.start(ctx)
			})
		},
			Entry("in its parser", report.PhaseConfig, report.ReasonConfigInvalid),
			Entry("in its setup", report.PhaseSetup, report.ReasonSetupFailed),
			Entry("in its start", report.PhaseStart, report.ReasonStartFailed),
		)

		It("closes past a dispose function that "+how+", once", func(ctx context.Context) {
			r.with(healthy("a"), tracingPlugin("bad", steps, "dispose second", fault)).start(ctx)
			err := r.Close(ctx)

			Expect(err).To(MatchError(`stop plugin "bad": a dispose function failed`))
			Expect(steps.all()[6:]).
				To(Equal([]string{"bad dispose second", "bad dispose first", "a dispose second", "a dispose first"}))
			Expect(r.RuntimePluginStatus()).
				To(ContainElement(failedIn("bad", report.PhaseDispose, report.ReasonStopped)))
			Expect(r.logged()).NotTo(ContainSubstring(secret))
			Expect(r.Close(ctx)).To(MatchError(err))
			Expect(steps.all()).To(HaveLen(10))
		})
	}

	It("gives each harness its own instance of a plugin", func(ctx context.Context) {
		counter := newPlugin("counter", func(reg *plugin.Registrar) error {
			count := 0
			return reg.Tool(plugin.Func("count", "Count", func(context.Context, textInput) (string, error) {
				count++
				return strconv.Itoa(count), nil
			}, plugin.ReadOnly))
		})
		other := newRig().with(counter).start(ctx)
		r.with(counter).start(ctx)

		Expect(r.turn(ctx, "call count").Text).To(Equal("1"))
		Expect(r.turn(ctx, "call count").Text).To(Equal("2"))
		Expect(r.Close(ctx)).To(Succeed())
		Expect(other.turn(ctx, "call count").Text).To(Equal("1"))
	})

	It("gives a plugin its own logger, and a context that lasts until shutdown", func(ctx context.Context) {
		var registrar *plugin.Registrar
		creation, cancel := context.WithCancel(ctx)
		r.with(newPlugin("mine", func(reg *plugin.Registrar) error {
			registrar = reg
			reg.Logger().Info("hello")
			return nil
		})).start(creation)
		cancel()

		Expect(r.logged()).To(ContainSubstring("msg=hello plugin=mine"))
		Expect(registrar.Context().Err()).To(Succeed())
		Expect(r.Close(ctx)).To(Succeed())
		Expect(registrar.Context().Err()).To(MatchError(context.Canceled))
	})

	It("lets the work of a start function go on until shutdown", func(ctx context.Context) {
		work := make(chan context.Context, 1)
		r.with(newPlugin("worker", func(reg *plugin.Registrar) error {
			return reg.OnStart(func(ctx context.Context) error {
				work <- ctx
				return nil
			})
		})).start(ctx)
		workCtx := <-work

		Expect(workCtx.Err()).To(Succeed())
		Expect(r.Close(ctx)).To(Succeed())
		Expect(workCtx.Err()).To(MatchError(context.Canceled))
	})

	It("ends turns, then plugins' contexts, then their contributions, then their resources", func(ctx context.Context) {
		block, entered := blockingTool("block")
		r.with(newPlugin("p", func(reg *plugin.Registrar) error {
			return errors.Join(reg.Tool(block),
				reg.Hooks(plugin.Hooks{TurnEnd: func(ctx context.Context, end plugin.TurnEnd) error {
					_, err := r.Run(ctx, r.newSession(ctx), api.TurnRequest{Text: "more"})
					steps.add(fmt.Sprint("turn ", end.State, ", context ", reg.Context().Err(), ", new turn: ", err))
					return nil
				}}),
				reg.OnDispose(func(context.Context) error {
					steps.add(fmt.Sprint("dispose, ", reg.Context().Err(), ", tools ", r.toolNames()))
					return nil
				}))
		})).start(ctx)
		done := r.startTurn(ctx, "call block")
		Eventually(entered).Should(Receive())

		Expect(r.Close(ctx)).To(Succeed())

		Expect(<-done).To(endWith(api.TurnInterrupted, api.CodeInterrupted))
		Expect(steps.all()).To(Equal([]string{
			"turn interrupted, context <nil>, new turn: the harness is shutting down; try again shortly",
			"dispose, context canceled, tools [task]",
		}))
	})

	It("lets a drain finish a turn that waits for approval, and refuses new ones", func(ctx context.Context) {
		r.withTools(echo("post")).start(ctx)
		done := r.startTurn(ctx, "call post")
		idle := r.newSession(ctx)
		question := r.awaitInteraction()
		drained := make(chan error, 1)
		go func() { drained <- r.Drain(ctx) }()

		Eventually(func() error {
			_, err := r.Run(ctx, idle, api.TurnRequest{Text: "hi"})
			return err
		}).Should(And(HaveOccurred(), haveCode(api.CodeShuttingDown)))
		Expect(drained).NotTo(Receive())
		Expect(r.Answer(ctx, question.ID, api.Answer{Action: api.ActionAllow})).Error().To(Succeed())
		Expect(<-done).To(HaveField("Text", "post:"))
		Expect(<-drained).To(Succeed())
	})
})
