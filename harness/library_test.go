package harness_test

import (
	"context"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/report"
)

var _ = Describe("Skills, bundles and AGENTS.md", func() {
	It("are listed from every source, and a skill's body and files load on demand", func(ctx context.Context) {
		r := newRig().with(newPlugin("teacher", func(reg *plugin.Registrar) error {
			return reg.Skill(plugin.Skill{Name: "live", Description: "About live", Body: "Body of live"})
		}))
		extra := GinkgoT().TempDir()
		r.options.Settings.SkillDirs = []string{extra}
		writeFile(extra, "listed/SKILL.md", skillText("listed"))
		writeFile(r.options.HomeDir, "skills/mine/SKILL.md", skillText("mine"))
		writeFile(r.options.HomeDir, "skills/mine/more.md", "More of mine")
		writeFile(r.options.ProjectDir, ".oharness/skills/ours/SKILL.md",
			"\ufeff\r\n"+strings.ReplaceAll(skillText("ours"), "\n", "\r\n"))
		writeFile(r.options.ProjectDir, "AGENTS.md", "\ufeffMind the project.\r\n")
		writeFile(r.options.ProjectDir, "bundles/kit/oharness.plugin.json",
			`{"name": "kit", "version": "2", "instructions": "Mind the kit.", "skills": ["packed"]}`)
		writeFile(r.options.ProjectDir, "bundles/kit/packed/SKILL.md", skillText("packed"))
		r.start(ctx)

		sources := map[string]string{}
		for _, skill := range r.Context().Skills {
			sources[skill.Name] = skill.Source
		}
		Expect(sources).To(Equal(map[string]string{
			"live": "runtime", "listed": "configured", "mine": "user", "ours": "project", "packed": "bundle",
		}))
		Expect(r.Context().Bundles).To(ConsistOf(api.Bundle{Name: "kit", Version: "2", Source: "project"}))
		prompt := `call skill {"name": "ours"}
			call skill {"name": "live"}
			call skill {"name": "mine", "file": "more.md"}`
		Expect(r.turn(ctx, prompt).Text).To(Equal("Body of ours|Body of live|More of mine"))
		Expect(r.requests.last().System).To(And(
			HavePrefix("Mind the project.\n\nMind the kit."), ContainSubstring("- ours: About ours"),
			Not(ContainSubstring("Body of")),
		))
		Expect(r.turn(ctx, `call skill {"name": "mine", "file": "../../skills/mine/more.md"}`).Text).
			To(HavePrefix("The tool failed"))
	})

	It("leave out what cannot be loaded, say so, and serve with the rest", func(ctx context.Context) {
		r := newRig()
		project := r.options.ProjectDir
		writeFile(project, "bundles/kit/oharness.plugin.json", `{"name": "kit", "command": "./run"}`)
		writeFile(project, ".oharness/skills/broken/SKILL.md", "No front matter")
		writeFile(project, ".oharness/skills/sound/SKILL.md", skillText("sound"))
		skipped := []report.Warning{
			{Reason: report.WarningSkillSkipped, Name: filepath.Join(project, ".oharness/skills/broken")},
			{Reason: report.WarningBundleSkipped, Name: filepath.Join(project, "bundles/kit")},
		}

		Expect(harness.Check(r.options)).To(HaveField("Warnings", skipped))
		Expect(r.start(ctx).Report().Warnings).To(Equal(skipped))
		Expect(r.Context().Warnings).To(HaveLen(2))
		Expect(r.logged()).To(ContainSubstring("command is unknown"))
		Expect(r.turn(ctx, `call skill {"name": "sound"}`).Text).To(Equal("Body of sound"))
	})

	It("tell the model what a binary file is, in place of its bytes", func(ctx context.Context) {
		r := newRig()
		writeFile(r.options.HomeDir, "skills/forms/SKILL.md", skillText("PDF Forms"))
		writeFile(r.options.HomeDir, "skills/forms/form.pdf", "%PDF-1.7\n%\xe2\xe3\n")

		Expect(r.start(ctx).turn(ctx, `call skill {"name": "PDF Forms", "file": "form.pdf"}`).Text).
			To(HaveSuffix("form.pdf is a binary file (application/pdf, 13 bytes) and cannot be shown"))
	})

	It("load a file from the directory of a plugin's skill", func(ctx context.Context) {
		forms := skill("forms")
		forms.Dir = GinkgoT().TempDir()
		writeFile(forms.Dir, "more.md", "More of forms")
		r := newRig().with(newPlugin("teacher", func(reg *plugin.Registrar) error { return reg.Skill(forms) }))

		Expect(r.start(ctx).turn(ctx, `call skill {"name": "forms", "file": "more.md"}`).Text).
			To(Equal("More of forms"))
	})

	It("take a long description from a plugin too", func(ctx context.Context) {
		long := plugin.Skill{Name: "long", Description: strings.Repeat("x", 1068), Body: "Body"}
		r := newRig().with(newPlugin("teacher", func(reg *plugin.Registrar) error {
			return reg.Skill(long)
		})).start(ctx)
		Expect(r.Context().Skills).To(ConsistOf(HaveField("Description", long.Description)))
	})
})
