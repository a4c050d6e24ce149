package harness_test

import (
	"context"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/report"
)

var _ = Describe("Skills, bundles and AGENTS.md", func() {
	It("are listed in the prompt from every source, and a skill's body and files load on demand", func(ctx context.Context) {
		r := newRig().with(simple("teacher", func(reg *plugin.Registrar) error {
			return reg.Skill(plugin.Skill{Name: "live", Description: "About live", Body: "Body of live"})
		}))
		extra := GinkgoT().TempDir()
		r.options.Settings.SkillDirs = []string{extra}
		write(extra, "listed/SKILL.md", skillText("listed"))
		write(r.options.HomeDir, "skills/mine/SKILL.md", skillText("mine"))
		write(r.options.HomeDir, "skills/mine/more.md", "More of mine")
		write(r.options.ProjectDir, ".oharness/skills/ours/SKILL.md", "\ufeff\r\n"+strings.ReplaceAll(skillText("ours"), "\n", "\r\n"))
		write(r.options.ProjectDir, "AGENTS.md", "\ufeffMind the project.\r\n")
		write(r.options.ProjectDir, "bundles/kit/oharness.plugin.json", `{"name": "kit", "version": "2", "instructions": "Mind the kit.", "skills": ["packed"]}`)
		write(r.options.ProjectDir, "bundles/kit/packed/SKILL.md", skillText("packed"))
		r.start(ctx)

		sources := map[string]string{}
		for _, skill := range r.Context().Skills {
			sources[skill.Name] = skill.Source
		}
		Expect(sources).To(Equal(map[string]string{"live": "runtime", "listed": "configured", "mine": "user", "ours": "project", "packed": "bundle"}))
		Expect(r.Context().Bundles).To(ConsistOf(api.Bundle{Name: "kit", Version: "2", Source: "project"}))
		Expect(r.turn(ctx, "call skill {\"name\": \"ours\"}\ncall skill {\"name\": \"live\"}\ncall skill {\"name\": \"mine\", \"file\": \"more.md\"}").Text).
			To(Equal("Body of ours|Body of live|More of mine"))
		Expect(r.requests.last().System).To(And(HavePrefix("Mind the project.\n\nMind the kit."), ContainSubstring("- ours: About ours"), Not(ContainSubstring("Body of"))))
		Expect(r.turn(ctx, `call skill {"name": "mine", "file": "../../skills/mine/more.md"}`).Text).To(HavePrefix("The tool failed"))
	})

	It("refuse a bundle that asks for something to be run", func(ctx context.Context) {
		r := newRig()
		write(r.options.ProjectDir, "bundles/kit/oharness.plugin.json", `{"name": "kit", "command": "./run"}`)
		failed := r.failToStart(ctx)
		Expect(failed.Report.Failure).To(Equal(report.FailureProject))
		Expect(failed).To(MatchError(ContainSubstring("command is unknown")))
	})
})
