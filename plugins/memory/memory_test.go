package memory_test

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/plugin/plugintest"
	"github.com/oharness/oharness-operator/plugins"
	"github.com/oharness/oharness-operator/plugins/memory"
	"github.com/oharness/oharness-operator/test/fakemodel"
	. "github.com/oharness/oharness-operator/test/testbed"
)

func TestMemory(t *testing.T) { RunSuite(t, "memory") }

func saveInput(name, text string) string {
	return fmt.Sprintf(`{"action": "save", "name": %q, "description": "About\n%s", "text": %q}`, name, name, text)
}

func readInput(name string) string { return fmt.Sprintf(`{"action": "read", "name": %q}`, name) }

func deleteInput(name string) string { return fmt.Sprintf(`{"action": "delete", "name": %q}`, name) }

var _ = Describe("memory", func() {
	var m *plugintest.Running
	BeforeEach(func() { m = plugintest.Start(GinkgoT(), memory.Plugin(), "", plugin.Environment{}) })

	It("keeps notes across a restart, and lists them in each prompt", func(ctx context.Context) {
		Expect(m.PromptSources[0](ctx, plugin.PromptRequest{})).To(BeEmpty())
		Must(m.Call(ctx, "memory", saveInput("tea", "Green")))
		Must(m.Call(ctx, "memory", saveInput("city", "Oslo")))
		Must(m.Call(ctx, "memory", deleteInput("city")))
		m = plugintest.Start(GinkgoT(), memory.Plugin(), "", m.Environment)
		Expect(m.PromptSources[0](ctx, plugin.PromptRequest{})).To(HaveSuffix("\n- tea: About tea\n"))
		Expect(m.Call(ctx, "memory", readInput("tea"))).To(Equal("Green"))
		_, err := m.Call(ctx, "memory", readInput("city"))
		Expect(err).To(MatchError(`there is no memory "city"`))
	})

	It("refuses what is past its limits, and keeps what it has", func(ctx context.Context) {
		Must(m.Call(ctx, "memory", saveInput("tea", "Green")))
		for input, problem := range map[string]string{
			saveInput("../x", "a"): "name", saveInput("tea", " "): "needs a text",
			saveInput("tea", strings.Repeat("a", 16<<10+1)):  "at most 16384 bytes",
			`{"action": "save", "name": "tea", "text": "a"}`: "description",
			`{"action": "sing", "name": "tea"}`:              "the action is",
		} {
			_, err := m.Call(ctx, "memory", input)
			Expect(err).To(MatchError(ContainSubstring(problem)))
		}
		Expect(m.Call(ctx, "memory", readInput("tea"))).To(Equal("Green"))
	})

	It("has a page that adds, changes and deletes notes", func(ctx context.Context) {
		page := m.Pages[0]
		values := map[string]string{"name": "tea", "description": "Drink", "text": "Green\r\ntea"}
		Expect(page.Act(ctx, plugin.PageAction{Name: "add", Values: values})).To(Succeed())
		Expect(page.Act(ctx, plugin.PageAction{Name: "add", Values: values})).
			To(BeAssignableToTypeOf(&plugin.InputError{}))
		Expect(m.Call(ctx, "memory", readInput("tea"))).To(Equal("Green\ntea"))
		Expect(Must(page.Read(ctx)).Sections).To(ContainElement(HaveField("Title", "tea")))
		Expect(page.Act(ctx, plugin.PageAction{Name: "delete", Values: values})).To(Succeed())
		Expect(Must(page.Read(ctx)).Sections).NotTo(ContainElement(HaveField("Title", "tea")))
	})

	It("does not overwrite a file that it cannot read", func(ctx context.Context) {
		options := OptionsWith()
		WriteFile(filepath.Join(options.DataDir, "memory", "notes.json"), `{"version": 2, "notes": {}}`)
		Expect(plugins.New(ctx, options)).Error().To(MatchError(ContainSubstring(`"memory" failed in phase setup`)))
	})

	It("leaves no tool and no page when it is disabled", func(ctx context.Context) {
		on := StartAgent(ctx, OptionsWith())
		off := StartAgent(ctx, OptionsWith(config.PluginEntry{ID: "memory", Enabled: new(false)}))
		Expect(on.ToolNames("memory")).To(ConsistOf("memory"))
		Expect(on.Pages()).To(HaveLen(1))
		Expect(off.ToolNames("memory")).To(BeEmpty())
		Expect(off.Pages()).To(BeEmpty())
	})

	It("gives the model its index in each turn, unless it is disabled", func(ctx context.Context) {
		model := &fakemodel.Server{}
		provider := PluginEntry("model-openai", `{"baseURL": "`+Serve(model)+`"}`)
		options := OptionsWith(provider)
		options.Settings.Model = "openai/fake"
		lastRequest := func() string { return model.Requests()[len(model.Requests())-1] }
		a := StartAgent(ctx, options)
		a.Say(ctx, "/call memory "+saveInput("tea", "Green"))
		a.Say(ctx, "hi")
		Expect(lastRequest()).To(ContainSubstring("- tea: About tea"))
		Expect(a.Close(ctx)).To(Succeed())

		options.Entries = []config.PluginEntry{provider, {ID: "memory", Enabled: new(false)}}
		StartAgent(ctx, options).Say(ctx, "hi")
		Expect(lastRequest()).NotTo(ContainSubstring("About tea"))
	})
})
