package project_test

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	"github.com/oharness/oharness-operator/harness/internal/project"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/report"
)

func TestProject(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Project")
}

const soundSkill = "---\ndescription: Sound\n---\nBody\n"

var _ = Describe("A library", func() {
	var home string
	var logged *bytes.Buffer
	BeforeEach(func() { home, logged = GinkgoT().TempDir(), &bytes.Buffer{} })

	write := func(name, content string) {
		GinkgoHelper()
		path := filepath.Join(home, name)
		Expect(os.MkdirAll(filepath.Dir(path), 0o700)).To(Succeed())
		Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	}
	load := func() *project.Library {
		library := &project.Library{Log: slog.New(slog.NewTextHandler(logged, nil))}
		library.AddHome(home)
		return library
	}
	onlySkill := func(text string) plugin.Skill {
		GinkgoHelper()
		write("skills/folder/SKILL.md", text)
		library := load()
		Expect(library.Skills).To(HaveLen(1), logged.String())
		Expect(library.Warnings).To(BeEmpty())
		return library.Skills[0].Skill
	}
	warning := func(reason report.WarningReason, folder string) report.Warning {
		return report.Warning{Reason: reason, Name: filepath.Join(home, folder)}
	}

	DescribeTable("reads a description", func(frontMatter, description string) {
		Expect(onlySkill("---\n" + frontMatter + "\n---\nBody").Description).To(Equal(description))
	},
		Entry("with a colon", "description: Tidies notes. Use for: sorting", "Tidies notes. Use for: sorting"),
		Entry("that is long", "description: "+strings.Repeat("x", 1068), strings.Repeat("x", 1068)),
		Entry("of several lines", "description: Use for:\n  - a: b\n\t- c\n# note\nname: n", "Use for: - a: b - c"),
		Entry("that begins below its name", "description:\n  Use for: sorting", "Use for: sorting"),
		Entry("that goes on unindented", "description: Tidies\nall notes\nname: n", "Tidies all notes"),
		Entry("that begins with markup", "description: **Always** use `x`", "**Always** use `x`"),
		Entry("that begins with a bracket", "description: [Beta] Tidies", "[Beta] Tidies"),
		Entry("that begins with a quotation", `description: "Tidy" or "sort"`, `"Tidy" or "sort"`),
		Entry("in a block indented with tabs", "description: >-\n\tTidies\n\tnotes", "Tidies notes"),
		Entry("with no space before it", "description:Tidies", "Tidies"),
		Entry("in quotes beside a broken field", "hint: [a] [b]\ndescription: 'It''s: so' # note", "It's: so"),
		Entry("in a block beside a broken field", "description: |\n  a: b\n  c\nglobs: *.md", "a: b\nc"),
		Entry("beside odd fields", "tags: a\ntags: b\nmeta:\n\tdescription: x\nDescription: Tidies", "Tidies"),
	)

	DescribeTable("reads a name", func(line, name string) {
		Expect(onlySkill("---\n" + line + "\ndescription: Tidies\n---\nBody").Name).To(Equal(name))
	},
		Entry(nil, "", "folder"), Entry(nil, "name:", "folder"), Entry(nil, "name: other", "other"),
		Entry(nil, "name: PDF Forms", "PDF Forms"), Entry(nil, "name: kit:größe_2", "kit:größe_2"),
		Entry(nil, "name: 2048", "2048"), Entry(nil, `name: "two\nlines"`, "two lines"),
		Entry(nil, "name: "+strings.Repeat("n", 65), strings.Repeat("n", 65)),
	)

	DescribeTable("reads a skill however it was saved", func(save func(string) string) {
		Expect(onlySkill(save("---\nname: n\ndescription: Für: all\n---\nOne\n---\nTwo\n"))).To(Equal(plugin.Skill{
			Name: "n", Description: "Für: all", Body: "One\n---\nTwo", Dir: filepath.Join(home, "skills/folder"),
		}))
	},
		Entry("by Notepad", func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }),
		Entry("with CR alone", func(text string) string { return strings.ReplaceAll(text, "\n", "\r") }),
		Entry("with blank lines around it", func(text string) string { return "\n\n" + text + "\n\n" }),
		Entry("with tabs", func(text string) string { return strings.Replace(text, ": ", ":\t", 2) }),
		Entry("in UTF-16", func(text string) string {
			encoded, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
			Expect(err).NotTo(HaveOccurred())
			return encoded
		}),
	)

	It("gives a skill without instructions its description", func() {
		Expect(onlySkill("---\ndescription: Be terse\n---").Body).To(Equal("Be terse"))
	})

	DescribeTable("skips a skill", func(text, cause string) {
		write("skills/a/SKILL.md", soundSkill)
		write("skills/b/SKILL.md", text)
		write("skills/c/SKILL.md", soundSkill)
		library := load()
		Expect(library.Skills).To(HaveExactElements(HaveField("Name", "a"), HaveField("Name", "c")))
		Expect(library.Warnings).To(ConsistOf(warning(report.WarningSkillSkipped, "skills/b")))
		Expect(logged.String()).To(ContainSubstring(cause))
	},
		Entry("with no front matter", "Body", "must begin with"),
		Entry("with no description", "---\nname: b\n---\nBody", "has no description"),
		Entry("that is binary", "\x00\x01", "binary file"),
		Entry("that is too large", soundSkill+strings.Repeat("x", 1<<20), "larger than"),
		Entry("whose name is taken", "---\nname: a\ndescription: Again\n---\nBody", "has the same name"),
	)

	It("skips links that lead nowhere or out of its directory", func() {
		write("skills/sound/SKILL.md", soundSkill)
		Expect(os.Symlink("absent", filepath.Join(home, "skills/dangling"))).To(Succeed())
		Expect(os.Symlink(GinkgoT().TempDir(), filepath.Join(home, "skills/outside"))).To(Succeed())
		library := load()
		Expect(library.Skills).To(HaveLen(1))
		Expect(library.Warnings).To(ConsistOf(
			warning(report.WarningSkillSkipped, "skills/dangling"),
			warning(report.WarningSkillSkipped, "skills/outside")))
	})

	It("loads a folder that is listed twice once", func() {
		write("skills/sound/SKILL.md", soundSkill)
		library := load()
		Expect(library.AddSkillDir(filepath.Join(home, "skills"))).To(Succeed())
		Expect(library.Skills).To(HaveLen(1))
		Expect(library.Warnings).To(BeEmpty())
	})

	DescribeTable("skips a bundle whole", func(manifest, cause string) {
		write("bundles/a/oharness.plugin.json", `{"name": "a", /* a note */ "instructions": "Of a",}`)
		write("bundles/b/oharness.plugin.json", manifest)
		write("bundles/b/skills/packed/SKILL.md", soundSkill)
		library := load()
		Expect(library.Bundles).To(ConsistOf(HaveField("Name", "a")))
		Expect(library.Instructions).To(ConsistOf("Of a"))
		Expect(library.Skills).To(BeEmpty())
		Expect(library.Warnings).To(ConsistOf(warning(report.WarningBundleSkipped, "bundles/b")))
		Expect(logged.String()).To(ContainSubstring(cause))
	},
		Entry("that does not parse", `{"name": "b"`, "not valid JSON"),
		Entry("that asks for a command", `{"name": "b", "command": "./run"}`, "command is unknown"),
		Entry("whose name is taken", `{"name": "a"}`, "has the same name"),
		Entry("that reaches outside", `{"name": "b", "skills": ["skills", "../a"]}`, "skills[1] is not within"),
	)

	It("keeps the rest of a bundle that has a bad skill", func() {
		write("bundles/kit/oharness.plugin.json", `{"name": "kit", "skills": ["absent", "many", "one"]}`)
		write("bundles/kit/many/broken/SKILL.md", "Body")
		write("bundles/kit/many/sound/SKILL.md", soundSkill)
		write("bundles/kit/one/SKILL.md", soundSkill)
		library := load()
		Expect(library.Skills).To(HaveExactElements(HaveField("Name", "sound"), HaveField("Name", "one")))
		Expect(library.Warnings).To(ConsistOf(
			warning(report.WarningSkillSkipped, "bundles/kit/absent"),
			warning(report.WarningSkillSkipped, "bundles/kit/many/broken")))
	})
})
