package memory_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/plugin/plugintest"
	"github.com/oharness/oharness-operator/plugins/memory"
	. "github.com/oharness/oharness-operator/test/testbed"
)

var _ = Describe("A Memory page that was opened earlier", func() {
	var m *plugintest.Running
	var save, remove plugin.PageAction

	submitted := func(form plugin.PageForm) plugin.PageAction {
		action := plugin.PageAction{Name: form.Action, Values: map[string]string{}}
		for _, field := range form.Fields {
			action.Values[field.Name] = field.Value
		}
		return action
	}
	refusedAs := func(words string) OmegaMatcher {
		return And(BeAssignableToTypeOf(&plugin.InputError{}), MatchError(ContainSubstring(words)))
	}

	BeforeEach(func(ctx context.Context) {
		m = plugintest.Start(GinkgoT(), memory.Plugin(), "", plugin.Environment{})
		Must(m.Call(ctx, "memory", saveInput("tea", "Green")))
		forms := Must(m.Pages[0].Read(ctx)).Sections[1].Forms
		save = submitted(forms[0])
		remove = submitted(forms[1])
		save.Values["text"] = "White"
	})

	It("neither overwrites nor deletes what the agent has written since", func(ctx context.Context) {
		Must(m.Call(ctx, "memory", saveInput("tea", "Black")))
		Expect(m.Pages[0].Act(ctx, save)).To(refusedAs(`"tea" has changed since`))
		Expect(m.Pages[0].Act(ctx, remove)).To(refusedAs(`"tea" has changed since`))
		Expect(m.Call(ctx, "memory", readInput("tea"))).To(Equal("Black"))
	})

	It("does not bring back what the agent has deleted", func(ctx context.Context) {
		Must(m.Call(ctx, "memory", deleteInput("tea")))
		Expect(m.Pages[0].Act(ctx, save)).To(refusedAs(`"tea" has been deleted since`))
	})

	It("saves, also twice, when only other notes have changed", func(ctx context.Context) {
		Must(m.Call(ctx, "memory", saveInput("city", "Oslo")))
		Expect(m.Pages[0].Act(ctx, save)).To(Succeed())
		Expect(m.Pages[0].Act(ctx, save)).To(Succeed())
		Expect(m.Call(ctx, "memory", readInput("tea"))).To(Equal("White"))
	})

	It("saves for a client that sends no version", func(ctx context.Context) {
		values := map[string]string{"name": "tea", "description": "Drink", "text": "Red"}
		Expect(m.Pages[0].Act(ctx, plugin.PageAction{Name: "save", Values: values})).To(Succeed())
		Expect(m.Call(ctx, "memory", readInput("tea"))).To(Equal("Red"))
	})
})
