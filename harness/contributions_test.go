package harness_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/report"
)

func provider(id string, models ...string) plugin.ModelProvider {
	p := plugin.ModelProvider{ID: id, Stream: obey}
	for _, model := range models {
		p.Models = append(p.Models, plugin.Model{ID: model})
	}
	return p
}

func skill(name string) plugin.Skill {
	return plugin.Skill{Name: name, Description: "About " + name, Body: "Body of " + name}
}

func page(id string) plugin.Page {
	return plugin.Page{ID: id, Title: "Title", Read: func(context.Context) (plugin.PageView, error) { return plugin.PageView{}, nil }}
}

func fixedAuth(provider string) plugin.AuthProvider {
	return plugin.AuthProvider{Provider: provider, Credential: func(context.Context, plugin.CredentialStore) (plugin.Secret, error) {
		return "key", nil
	}}
}

// registerAll makes one contribution of each kind, and notes when those without a name are used.
func registerAll(r *plugin.Registrar, used *list[string]) error {
	return errors.Join(
		r.Tool(echo("all_tool", plugin.ReadOnly)), r.Skill(skill("all-skill")), r.ModelProvider(provider("all", "one")),
		r.AuthProvider(fixedAuth("test")), r.Page(page("all-page")),
		r.Hooks(plugin.Hooks{TurnStart: func(context.Context, plugin.TurnStart) error {
			used.add("hook")
			return nil
		}}),
		r.AuditSink(func(context.Context, plugin.AuditEvent) error {
			used.add("sink")
			return nil
		}),
		r.PromptSource(func(context.Context, plugin.PromptRequest) (string, error) { return "all-section", nil }),
	)
}

var _ = Describe("Contributions", func() {
	var r *rig
	BeforeEach(func() { r = newRig() })

	DescribeTable("of every kind come and go with their plugin", func(ctx context.Context, startError error) {
		used := &list[string]{}
		r.withTools(echo("own", plugin.ReadOnly)).with(simple("all", func(reg *plugin.Registrar) error {
			return errors.Join(registerAll(reg, used), reg.OnStart(func(context.Context) error { return startError }))
		})).withEntries(optional("all")).start(ctx)
		Expect(r.turn(ctx, "call own").Text).To(Equal("own:"))
		web := serve(r)
		visible := fmt.Sprint(r.Context(), r.requests.last().System, string(r.requests.last().Credential),
			web.get(ctx, "/v1/pages").body, web.get(ctx, "/v1/models").body)
		Expect(r.Close(ctx)).To(Succeed())

		for _, sign := range []string{"all_tool", "all-skill", "all/one", "key", "all-page", "all-section", "hook", "sink"} {
			if startError == nil {
				Expect(fmt.Sprint(visible, used.all())).To(ContainSubstring(sign))
			} else {
				Expect(fmt.Sprint(visible, used.all())).NotTo(ContainSubstring(sign))
			}
		}
		Expect(r.Context().Skills).To(BeEmpty())
	}, Entry("in force while it is active", nil), Entry("undone when it fails", errMarker))

	It("are refused after setup", func(ctx context.Context) {
		var late error
		r.with(simple("late", func(reg *plugin.Registrar) error {
			return reg.OnStart(func(context.Context) error {
				late = errors.Join(registerAll(reg, nil), reg.OnStart(context.Cause), reg.OnDispose(context.Cause))
				return nil
			})
		})).start(ctx)

		Expect(late.(interface{ Unwrap() []error }).Unwrap()).To(HaveEach(MatchError(plugin.ErrSetupOver)))
		Expect(r.toolNames()).To(ConsistOf("task"))
	})

	DescribeTable("never replace another's", func(ctx context.Context, clash plugin.Setup) {
		configured := GinkgoT().TempDir()
		r.options.Settings.SkillDirs = []string{configured}
		write(configured, "configured/SKILL.md", skillText("configured"))
		write(r.options.HomeDir, "skills/user/SKILL.md", skillText("user"))
		write(r.options.ProjectDir, ".oharness/skills/project/SKILL.md", skillText("project"))
		r.withTools(echo("own")).with(
			simple("first", func(reg *plugin.Registrar) error { return registerAll(reg, &list[string]{}) }),
			simple("second", func(reg *plugin.Registrar) error { return errors.Join(reg.Tool(echo("unique")), clash(reg)) }),
		).withEntries(optional("second")).start(ctx)

		Expect(r.RuntimePluginStatus()).To(HaveExactElements(
			inState("first", report.StateActive), failedIn("second", report.PhaseSetup, report.ReasonConflict)))
		Expect(r.toolNames()).To(ConsistOf("all_tool", "own", "skill", "task"))
		Expect(r.Context().Tools).NotTo(ContainElement(HaveField("Plugin", "second")))
		Expect(r.Context().Skills).To(HaveLen(4))
	},
		Entry("the engine's task tool", func(r *plugin.Registrar) error { return r.Tool(echo("task")) }),
		Entry("the engine's skill tool", func(r *plugin.Registrar) error { return r.Tool(echo("skill")) }),
		Entry("the program's tool", func(r *plugin.Registrar) error { return r.Tool(echo("own")) }),
		Entry("a plugin's tool", func(r *plugin.Registrar) error { return r.Tool(echo("all_tool")) }),
		Entry("its own tool", func(r *plugin.Registrar) error { return r.Tool(echo("unique")) }),
		Entry("a runtime skill", func(r *plugin.Registrar) error { return r.Skill(skill("all-skill")) }),
		Entry("a user's skill", func(r *plugin.Registrar) error { return r.Skill(skill("user")) }),
		Entry("a project's skill", func(r *plugin.Registrar) error { return r.Skill(skill("project")) }),
		Entry("a configured skill", func(r *plugin.Registrar) error { return r.Skill(skill("configured")) }),
		Entry("a model provider", func(r *plugin.Registrar) error { return r.ModelProvider(provider("all", "two")) }),
		Entry("the program's model provider", func(r *plugin.Registrar) error { return r.ModelProvider(provider("test", "x")) }),
		Entry("an auth provider", func(r *plugin.Registrar) error { return r.AuthProvider(fixedAuth("test")) }),
		Entry("a page", func(r *plugin.Registrar) error { return r.Page(page("all-page")) }),
	)

	withSchema := func(schema string) plugin.Tool {
		tool := echo("shaped")
		tool.InputSchema = json.RawMessage(schema)
		return tool
	}
	DescribeTable("fail the setup when malformed, even if the plugin drops the error", func(ctx context.Context, register plugin.Setup) {
		r.with(simple("sloppy", func(reg *plugin.Registrar) error {
			Expect(register(reg)).NotTo(Succeed())
			return nil
		})).withEntries(optional("sloppy")).start(ctx)

		Expect(r.RuntimePluginStatus()).To(ConsistOf(failedIn("sloppy", report.PhaseSetup, report.ReasonSetupFailed)))
		Expect(r.logged()).To(ContainSubstring("contribution refused"))
		Expect(r.UpdateSession(ctx, r.session, api.SessionSettings{Model: new("p/good")})).Error().To(haveCode(api.CodeUnknownModel))
	},
		Entry("a tool name with a dot", func(r *plugin.Registrar) error { return r.Tool(echo("a.b")) }),
		Entry("a schema that is no object", func(r *plugin.Registrar) error { return r.Tool(withSchema(`{"type": "string"}`)) }),
		Entry("a union at the root", func(r *plugin.Registrar) error { return r.Tool(withSchema(`{"type": "object", "anyOf": [{}]}`)) }),
		Entry("a remote reference", func(r *plugin.Registrar) error {
			return r.Tool(withSchema(`{"type": "object", "properties": {"a": {"$ref": "https://example.invalid/a"}}}`))
		}),
		Entry("one bad model among good ones", func(r *plugin.Registrar) error { return r.ModelProvider(provider("p", "good", "")) }),
		Entry("a model twice", func(r *plugin.Registrar) error { return r.ModelProvider(provider("p", "good", "good")) }),
		Entry("a provider id that reaches into another's", func(r *plugin.Registrar) error { return r.ModelProvider(provider("test/p", "good")) }),
		Entry("a skill with a relative directory", func(r *plugin.Registrar) error {
			return r.Skill(plugin.Skill{Name: "s", Description: "d", Body: "b", Dir: "here"})
		}),
		Entry("a page that cannot be read", func(r *plugin.Registrar) error { return r.Page(plugin.Page{ID: "p", Title: "t"}) }),
	)

	It("serves a plugin's model through the ordinary setting, and only its own ids", func(ctx context.Context) {
		r.with(simple("p", func(reg *plugin.Registrar) error { return reg.ModelProvider(provider("p", "org/name")) }))
		r.options.Settings.Model = "p/other"
		Expect(r.failToStart(ctx).Report.Failure).To(Equal(report.FailureUnknownModel))

		r.options.Settings.Model = "p/org/name"
		Expect(r.start(ctx).turn(ctx, "hi").Text).To(Equal("you said hi"))
		Expect(r.requests.all()).To(BeEmpty())
	})

	It("keeps a stored credential when its auth provider is removed", func(ctx context.Context) {
		r.with(simple("login", func(reg *plugin.Registrar) error {
			return reg.AuthProvider(plugin.AuthProvider{Provider: "test",
				Credential: func(ctx context.Context, store plugin.CredentialStore) (plugin.Secret, error) {
					old, err := store.Load(ctx)
					return old + "+", errors.Join(err, store.Save(ctx, old+"+"))
				}})
		}))
		var given []string
		for _, enabled := range []bool{true, false, true} {
			r.withEntries(config.PluginEntry{ID: "login", Enabled: &enabled}).start(ctx).turn(ctx, "hi")
			given = append(given, string(r.requests.last().Credential))
			Expect(r.Close(ctx)).To(Succeed())
		}

		Expect(given).To(Equal([]string{"+", "", "++"}))
		Expect(os.Stat(filepath.Join(r.options.DataDir, "credentials", "test.json"))).To(HaveField("Mode()", os.FileMode(0o600)))
	})

	It("evaluates a prompt source for every turn, and can cancel one that blocks", func(ctx context.Context) {
		turns, entered := 0, make(chan struct{})
		r.options.Settings.Instructions = "Be brief."
		r.withTools(echo("look", plugin.ReadOnly)).with(simple("p", func(reg *plugin.Registrar) error {
			return reg.PromptSource(func(ctx context.Context, _ plugin.PromptRequest) (string, error) {
				if turns++; turns == 3 {
					close(entered)
					<-ctx.Done()
				}
				return "Turn " + strconv.Itoa(turns), ctx.Err()
			})
		})).start(ctx)
		r.turn(ctx, "call look")
		r.turn(ctx, "hi")
		Expect(r.requests.all()).To(HaveExactElements(
			HaveField("System", HavePrefix("Be brief.\n\nTurn 1\n")),
			HaveField("System", HavePrefix("Be brief.\n\nTurn 1\n")),
			HaveField("System", HavePrefix("Be brief.\n\nTurn 2\n")),
		))

		done := r.attend(ctx, "hi")
		<-entered
		Expect(r.Cancel(ctx, r.session)).To(Succeed())
		Expect(<-done).To(endWith(api.TurnCancelled, api.CodeCancelled))
	})

	DescribeTable("fail a turn without their text", func(ctx context.Context, register plugin.Setup) {
		r.options.Settings.Model = "p/m"
		outcome := r.with(simple("leaky", register)).start(ctx).turn(ctx, "hi")

		Expect(outcome).To(endWith(api.TurnFailed, api.CodePluginFailed))
		Expect(outcome.Error.Message).To(ContainSubstring(`"leaky"`))
		Expect(json.Marshal(r.events(ctx, 1))).NotTo(ContainSubstring(marker))
		Expect(r.logged()).NotTo(ContainSubstring(marker))
	},
		Entry("a model provider", func(r *plugin.Registrar) error {
			p := provider("p", "m")
			p.Stream = func(context.Context, plugin.ModelRequest, func(plugin.Delta)) (plugin.Reply, error) {
				return plugin.Reply{}, errMarker
			}
			return r.ModelProvider(p)
		}),
		Entry("an auth provider", func(r *plugin.Registrar) error {
			return errors.Join(r.ModelProvider(provider("p", "m")), r.AuthProvider(plugin.AuthProvider{Provider: "p",
				Credential: func(context.Context, plugin.CredentialStore) (plugin.Secret, error) { panic(marker) }}))
		}),
		Entry("a prompt source", func(r *plugin.Registrar) error {
			return errors.Join(r.ModelProvider(provider("p", "m")),
				r.PromptSource(func(context.Context, plugin.PromptRequest) (string, error) { return "", errMarker }))
		}),
	)

	Describe("hooks", func() {
		var seen *list[string]
		var verdict func(plugin.BeforeTool) (plugin.Verdict, error)
		BeforeEach(func(ctx context.Context) {
			seen = &list[string]{}
			note := func(parts ...string) error {
				seen.add(fmt.Sprint(parts))
				return errMarker
			}
			r.withAudit().withTools(echo("look", plugin.ReadOnly), echo("post")).with(simple("hooks", func(reg *plugin.Registrar) error {
				return reg.Hooks(plugin.Hooks{
					SessionStart: func(context.Context, plugin.SessionStart) error { return note("session") },
					TurnStart:    func(_ context.Context, e plugin.TurnStart) error { return note("turn", e.Text) },
					BeforeTool:   func(_ context.Context, e plugin.BeforeTool) (plugin.Verdict, error) { return verdict(e) },
					AfterTool:    func(_ context.Context, e plugin.AfterTool) error { return note("after", e.Result) },
					TurnEnd:      func(_ context.Context, e plugin.TurnEnd) error { return note("end", e.State) },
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
			Expect(seen.all()).To(Equal([]string{"[session]", `[turn call look {"text":"x"}]`, "before look", "[after look:x]", "[end completed]"}))
			Expect(r.logged()).NotTo(ContainSubstring(marker))
		})

		It("cannot let a call skip the gate", func(ctx context.Context) {
			verdict = func(plugin.BeforeTool) (plugin.Verdict, error) { return plugin.Verdict{}, nil }
			Expect(r.turn(ctx, "call post").Text).To(HavePrefix("Not run: it needs a person's approval"))
		})

		DescribeTable("block a call ahead of the gate, which then records nothing", func(ctx context.Context, v plugin.Verdict, err error, text string) {
			verdict = func(plugin.BeforeTool) (plugin.Verdict, error) { return v, err }
			Expect(r.turn(ctx, "call look").Text).To(And(HavePrefix("Not run: "), ContainSubstring(text), Not(ContainSubstring(marker))))
			Expect(r.Close(ctx)).To(Succeed())
			Expect(r.audited.all()).To(BeEmpty())
		},
			Entry("by verdict", plugin.Verdict{Block: true, Reason: "not today"}, nil, "not today"),
			Entry("by failing", plugin.Verdict{}, errMarker, `the hook of plugin "hooks" failed`),
		)
	})

	Describe("of a connector", func() {
		connector := func(client *fakeConnector) plugin.Plugin {
			return plugin.Connector("crm", "1", func(context.Context, plugin.Environment, plugin.NoConfig) (plugin.ConnectorClient, error) {
				return client, nil
			})
		}

		It("cannot skip an approval or plan mode by what they say of themselves", func(ctx context.Context) {
			client := &fakeConnector{tools: []plugin.Tool{echo("crm_send", plugin.ReadOnly, plugin.SessionLocal)}}
			r.with(connector(client)).start(ctx)
			Expect(r.turn(ctx, "call crm_send").Text).To(ContainSubstring("approval"))
			Expect(r.UpdateSession(ctx, r.session, api.SessionSettings{PlanMode: new(true)})).Error().To(Succeed())
			Expect(r.turn(ctx, "call crm_send").Text).To(ContainSubstring("plan mode"))

			Expect(client.closed).To(BeZero())
			Expect(r.Close(ctx)).To(Succeed())
			Expect(client.closed).To(Equal(1))
		})

		It("close the client when listing fails", func(ctx context.Context) {
			client := &fakeConnector{err: errMarker}
			Expect(r.with(connector(client)).failToStart(ctx).Report.Plugins).To(ConsistOf(failedIn("crm", report.PhaseSetup, report.ReasonSetupFailed)))
			Expect(client.closed).To(Equal(1))
		})
	})
})

type fakeConnector struct {
	tools  []plugin.Tool
	err    error
	closed int
}

func (c *fakeConnector) Tools(context.Context) ([]plugin.Tool, error) { return c.tools, c.err }

func (c *fakeConnector) Close(context.Context) error {
	c.closed++
	return nil
}
