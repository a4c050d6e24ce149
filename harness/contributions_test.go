package harness_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/report"
)

func provider(id string, models ...string) plugin.ModelProvider {
	p := plugin.ModelProvider{ID: id, Stream: scriptedModel}
	for _, model := range models {
		p.Models = append(p.Models, plugin.Model{ID: model})
	}
	return p
}

func skill(name string) plugin.Skill {
	return plugin.Skill{Name: name, Description: "About " + name, Body: "Body of " + name}
}

func page(id string) plugin.Page {
	return plugin.Page{ID: id, Title: "Title", Read: func(context.Context) (plugin.PageView, error) {
		return plugin.PageView{}, nil
	}}
}

func fixedAuth(provider string) plugin.AuthProvider {
	return plugin.AuthProvider{Provider: provider,
		Credential: func(context.Context, plugin.CredentialStore) (plugin.Secret, error) {
			return "key", nil
		}}
}

// registerAll makes one contribution of each kind, and notes when those without a name are used.
func registerAll(r *plugin.Registrar, used *syncList[string]) error {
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
		used := &syncList[string]{}
		r.withTools(echo("own", plugin.ReadOnly)).with(newPlugin("all", func(reg *plugin.Registrar) error {
			return errors.Join(registerAll(reg, used), reg.OnStart(func(context.Context) error { return startError }))
		})).withEntries(optional("all")).start(ctx)
		Expect(r.turn(ctx, "call own").Text).To(Equal("own:"))
		web := serve(r)
		visible := fmt.Sprint(r.Context(), r.requests.last().System, string(r.requests.last().Credential),
			web.get(ctx, "/v1/pages").body, web.get(ctx, "/v1/models").body)
		Expect(r.Close(ctx)).To(Succeed())

		signs := []string{"all_tool", "all-skill", "all/one", "key", "all-page", "all-section", "hook", "sink"}
		for _, sign := range signs {
			if startError == nil {
				Expect(fmt.Sprint(visible, used.all())).To(ContainSubstring(sign))
			} else {
				Expect(fmt.Sprint(visible, used.all())).NotTo(ContainSubstring(sign))
			}
		}
		Expect(r.Context().Skills).To(BeEmpty())
	}, Entry("in force while it is active", nil), Entry("undone when it fails", errWithSecret))

	It("are refused after setup", func(ctx context.Context) {
		var late error
		r.with(newPlugin("late", func(reg *plugin.Registrar) error {
			return reg.OnStart(func(context.Context) error {
				late = errors.Join(registerAll(reg, nil), reg.OnStart(context.Cause), reg.OnDispose(context.Cause),
					reg.ToolSource(func() *plugin.ToolSet { return nil }))
				return nil
			})
		})).start(ctx)

		// errors.Join drops a nil, so only the count shows a registration that was accepted.
		Expect(strings.Split(late.Error(), "\n")).To(Equal(slices.Repeat([]string{plugin.ErrSetupOver.Error()}, 11)))
		Expect(late).To(MatchError(plugin.ErrSetupOver))
		Expect(r.toolNames()).To(ConsistOf("task"))
	})

	DescribeTable("never replace another's", func(ctx context.Context, clash plugin.Setup) {
		configured := GinkgoT().TempDir()
		r.options.Settings.SkillDirs = []string{configured}
		writeFile(configured, "configured/SKILL.md", skillText("configured"))
		writeFile(r.options.HomeDir, "skills/user/SKILL.md", skillText("user"))
		writeFile(r.options.ProjectDir, ".oharness/skills/project/SKILL.md", skillText("project"))
		r.withTools(echo("own")).with(
			newPlugin("first", func(reg *plugin.Registrar) error { return registerAll(reg, &syncList[string]{}) }),
			newPlugin("second", func(reg *plugin.Registrar) error {
				return errors.Join(reg.Tool(echo("unique")), clash(reg))
			}),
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
		Entry("the program's model provider", func(r *plugin.Registrar) error {
			return r.ModelProvider(provider("test", "x"))
		}),
		Entry("an auth provider", func(r *plugin.Registrar) error { return r.AuthProvider(fixedAuth("test")) }),
		Entry("a page", func(r *plugin.Registrar) error { return r.Page(page("all-page")) }),
	)

	withSchema := func(schema string) plugin.Tool {
		tool := echo("shaped")
		tool.InputSchema = json.RawMessage(schema)
		return tool
	}
	DescribeTable("if malformed, fail a setup that drops the error", func(ctx context.Context, register plugin.Setup) {
		r.with(newPlugin("sloppy", func(reg *plugin.Registrar) error {
			Expect(register(reg)).NotTo(Succeed())
			return nil
		})).withEntries(optional("sloppy")).start(ctx)

		Expect(r.RuntimePluginStatus()).To(ConsistOf(failedIn("sloppy", report.PhaseSetup, report.ReasonSetupFailed)))
		Expect(r.logged()).To(ContainSubstring("contribution refused"))
		Expect(r.UpdateSession(ctx, r.session, api.SessionSettings{Model: new("p/good")})).Error().
			To(haveCode(api.CodeUnknownModel))
	},
		Entry("a tool name with a dot", func(r *plugin.Registrar) error { return r.Tool(echo("a.b")) }),
		Entry("a tool without a description", func(r *plugin.Registrar) error {
			tool := echo("vague")
			tool.Description = ""
			return r.Tool(tool)
		}),
		Entry("a tool that cannot be executed", func(r *plugin.Registrar) error {
			tool := echo("idle")
			tool.Execute = nil
			return r.Tool(tool)
		}),
		Entry("a schema that is no object", func(r *plugin.Registrar) error {
			return r.Tool(withSchema(`{"type": "string"}`))
		}),
		Entry("a union at the root", func(r *plugin.Registrar) error {
			return r.Tool(withSchema(`{"type": "object", "anyOf": [{}]}`))
		}),
		Entry("a remote reference", func(r *plugin.Registrar) error {
			return r.Tool(withSchema(`{"type": "object", "properties": {"a": {"$ref": "https://example.invalid/a"}}}`))
		}),
		Entry("one bad model among good ones", func(r *plugin.Registrar) error {
			return r.ModelProvider(provider("p", "good", ""))
		}),
		Entry("a model twice", func(r *plugin.Registrar) error {
			return r.ModelProvider(provider("p", "good", "good"))
		}),
		Entry("a provider id that reaches into another's", func(r *plugin.Registrar) error {
			return r.ModelProvider(provider("test/p", "good"))
		}),
		Entry("a skill name with a space", func(r *plugin.Registrar) error { return r.Skill(skill("a b")) }),
		Entry("a skill without a description", func(r *plugin.Registrar) error {
			return r.Skill(plugin.Skill{Name: "s", Body: "b"})
		}),
		Entry("a skill without a body", func(r *plugin.Registrar) error {
			return r.Skill(plugin.Skill{Name: "s", Description: "d"})
		}),
		Entry("a skill with a relative directory", func(r *plugin.Registrar) error {
			return r.Skill(plugin.Skill{Name: "s", Description: "d", Body: "b", Dir: "here"})
		}),
		Entry("a page that cannot be read", func(r *plugin.Registrar) error {
			return r.Page(plugin.Page{ID: "p", Title: "t"})
		}),
	)

	It("serves a plugin's model through the ordinary setting, and only its own ids", func(ctx context.Context) {
		r.with(newPlugin("p", func(reg *plugin.Registrar) error {
			return reg.ModelProvider(provider("p", "org/name"))
		}))
		r.options.Settings.Model = "p/other"
		Expect(r.failToStart(ctx).Report.Failure).To(Equal(report.FailureUnknownModel))

		r.options.Settings.Model = "p/org/name"
		Expect(r.start(ctx).turn(ctx, "hi").Text).To(Equal("you said hi"))
		Expect(r.requests.all()).To(BeEmpty())
	})

	It("keeps a stored credential when its auth provider is removed", func(ctx context.Context) {
		r.with(newPlugin("login", func(reg *plugin.Registrar) error {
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
		Expect(os.Stat(filepath.Join(r.options.DataDir, "credentials", "test.json"))).
			To(HaveField("Mode()", os.FileMode(0o600)))
	})

	It("evaluates a prompt source for every turn, and can cancel one that blocks", func(ctx context.Context) {
		turns := 0
		entered := make(chan struct{})
		r.options.Settings.Instructions = "Be brief."
		r.withTools(echo("look", plugin.ReadOnly)).with(newPlugin("p", func(reg *plugin.Registrar) error {
			return reg.PromptSource(func(ctx context.Context, _ plugin.PromptRequest) (string, error) {
				turns++
				if turns == 3 {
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

		done := r.startTurn(ctx, "hi")
		<-entered
		Expect(r.Cancel(ctx, r.session)).To(Succeed())
		Expect(<-done).To(endWith(api.TurnCancelled, api.CodeCancelled))
	})

	DescribeTable("fail a turn without their text", func(ctx context.Context, register plugin.Setup) {
		r.options.Settings.Model = "p/m"
		outcome := r.with(newPlugin("leaky", register)).start(ctx).turn(ctx, "hi")

		Expect(outcome).To(endWith(api.TurnFailed, api.CodePluginFailed))
		Expect(outcome.Error.Message).To(ContainSubstring(`"leaky"`))
		Expect(json.Marshal(r.events(ctx, 1))).NotTo(ContainSubstring(secret))
		Expect(r.logged()).NotTo(ContainSubstring(secret))
	},
		Entry("a model provider", func(r *plugin.Registrar) error {
			p := provider("p", "m")
			p.Stream = func(context.Context, plugin.ModelRequest, emitFunc) (plugin.Reply, error) {
				return plugin.Reply{}, errWithSecret
			}
			return r.ModelProvider(p)
		}),
		Entry("an auth provider", func(r *plugin.Registrar) error {
			return errors.Join(r.ModelProvider(provider("p", "m")), r.AuthProvider(plugin.AuthProvider{Provider: "p",
				Credential: func(context.Context, plugin.CredentialStore) (plugin.Secret, error) { panic(secret) }}))
		}),
		Entry("a prompt source", func(r *plugin.Registrar) error {
			return errors.Join(r.ModelProvider(provider("p", "m")),
				r.PromptSource(func(context.Context, plugin.PromptRequest) (string, error) {
					return "", errWithSecret
				}))
		}),
	)

})
