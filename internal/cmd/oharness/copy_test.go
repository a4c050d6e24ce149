package oharness_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/oharness/oharness-operator/test/testbed"
)

var _ = Describe("oharness copy-self", func() {
	It("leaves a copy that runs, also over an earlier one", func(ctx context.Context) {
		dest := filepath.Join(GinkgoT().TempDir(), "oharness")
		Expect(exec.CommandContext(ctx, oharness, "copy-self", dest).Run()).To(Succeed())
		Expect(exec.CommandContext(ctx, dest, "copy-self", dest).Run()).To(Succeed())
		Expect(Must(os.Stat(dest)).Mode()).To(Equal(fs.FileMode(0o555)))
		Expect(os.ReadDir(filepath.Dir(dest))).To(HaveLen(1))
	})
})

var _ = Describe("oharness copy-skills", func() {
	const skill = "---\ndescription: Does it\n---\nRun it."
	var to string

	BeforeEach(func() { to = filepath.Join(GinkgoT().TempDir(), "skills") })

	// copySkills returns the termination message of a failure.
	copySkills := func(ctx context.Context, from string) string {
		log := filepath.Join(GinkgoT().TempDir(), "log")
		cmd := exec.CommandContext(ctx, oharness, "copy-skills", "--from", from, "--to", to, "--termination-log", log)
		if cmd.Run() == nil {
			return ""
		}
		return ReadFile(log)
	}
	loadSkill := func(ctx context.Context, dir, input string) string {
		options := OptionsWith()
		options.Settings.SkillDirs = []string{dir}
		a := StartAgent(ctx, options)
		Expect(a.Report().Warnings).To(BeEmpty())
		return a.Say(ctx, "/call skill "+input)
	}
	link := func(target, name string) { Expect(os.Symlink(target, name)).To(Succeed()) }

	It("copies 5 MB of skills, twice, and the harness reads their files", func(ctx context.Context) {
		from := DirWith("s0/run.sh", "echo ran", "README.md", "No skill")
		for i := range 10 {
			WriteFile(fmt.Sprintf("%s/s%d/SKILL.md", from, i), skill)
			WriteFile(fmt.Sprintf("%s/s%d/assets/data", from, i), strings.Repeat("x", 512<<10))
		}
		Expect(os.Chmod(from+"/s0/run.sh", 0o700)).To(Succeed())
		Expect(copySkills(ctx, from)).To(BeEmpty())
		Expect(copySkills(ctx, from)).To(BeEmpty())
		Expect(os.ReadDir(to)).To(HaveLen(10))
		Expect(ReadFile(to, "s9/assets/data")).To(HaveLen(512 << 10))
		Expect(Must(os.Stat(to+"/s0/run.sh")).Mode() & 0o100).NotTo(BeZero())
		Expect(Must(os.Stat(to+"/s0/SKILL.md")).Mode() & 0o111).To(BeZero())
		Expect(loadSkill(ctx, to, `{"name": "s0", "file": "run.sh"}`)).To(Equal("echo ran"))
	})

	It("follows links within the folder, and no others", func(ctx context.Context) {
		from := DirWith("a/SKILL.md", skill, "shared/notes.md", "notes")
		outside := DirWith("SKILL.md", skill)
		link("../shared", from+"/a/shared")
		link(from+"/shared/notes.md", from+"/a/absolute")
		link(outside, from+"/b")
		link(outside+"/SKILL.md", from+"/a/out")
		link("..", from+"/a/up")
		link("gone", from+"/a/dangling")
		Expect(copySkills(ctx, from)).To(BeEmpty())
		Expect(fs.Glob(os.DirFS(to), "*/*")).To(ConsistOf("a/SKILL.md", "a/absolute", "a/shared"))
		Expect(os.RemoveAll(from)).To(Succeed())
		Expect(ReadFile(to, "a/shared/notes.md") + ReadFile(to, "a/absolute")).To(Equal("notesnotes"))
	})

	DescribeTable("and the harness take a ConfigMap's volume", func(ctx context.Context, folder, path string) {
		volume := filepath.Join(GinkgoT().TempDir(), "pdf")
		WriteFile(volume+"/..2026_01/"+folder+"SKILL.md", skill)
		WriteFile(volume+"/..2026_01/"+folder+"forms.md", "Forms")
		link("..2026_01", volume+"/..data")
		for _, entry := range Must(os.ReadDir(volume + "/..data")) {
			link("..data/"+entry.Name(), volume+"/"+entry.Name())
		}
		Expect(copySkills(ctx, volume+path)).To(BeEmpty())
		for _, dir := range []string{volume + path, to} {
			Expect(loadSkill(ctx, dir, `{"name": "pdf", "file": "forms.md"}`)).To(Equal("Forms"), dir)
		}
	},
		Entry("with skills at its top", "pdf/", ""),
		Entry("with skills in a folder", "skills/pdf/", "/skills"),
		Entry("that is one skill", "", ""))

	It("says what is wrong with a folder", func(ctx context.Context) {
		from := DirWith("empty/notes.md", "", "large/a/SKILL.md", skill, "large/a/data", "")
		Expect(os.Truncate(from+"/large/a/data", 257<<20)).To(Succeed())
		Expect(copySkills(ctx, from+"/gone")).To(HaveSuffix("/gone does not exist"))
		Expect(copySkills(ctx, from+"/empty")).To(ContainSubstring("holds no skill"))
		Expect(copySkills(ctx, from+"/empty/notes.md")).To(ContainSubstring("is a file"))
		Expect(copySkills(ctx, from+"/large")).To(HaveSuffix("larger than the limit of 256 MiB"))
		to = from + "/large"
		Expect(copySkills(ctx, from+"/large")).To(HaveSuffix("onto themselves"))
		Expect(copySkills(ctx, from+"/large/a")).To(HaveSuffix("onto themselves"))
		Expect(ReadFile(from, "large/a/SKILL.md")).To(Equal(skill))
	})
})

var _ = Describe("oharness check", func() {
	check := func(ctx context.Context, settings string) (string, error) {
		home := DemoHome(`{"id": "files"}`)
		WriteFile(home+"/config.json", `{"model": "demo/scripted", `+settings+`}`)
		cmd := exec.CommandContext(ctx, oharness, "check")
		cmd.Env = []string{"OHARNESS_HOME=" + home}
		output, err := cmd.CombinedOutput()
		return string(output), err
	}

	It("passes without the folders and sockets that only the serving pod has", func(ctx context.Context) {
		gone := GinkgoT().TempDir() + "/gone"
		const format = `"skillDirs": [%[1]q], "mounts": {"docs": %[1]q}, "toolContainers": {"node": "unix:%[1]s"}`
		Expect(check(ctx, fmt.Sprintf(format, gone))).To(ContainSubstring("does not exist yet"))
	})

	DescribeTable("refuses", func(ctx context.Context, settings, message string) {
		output, err := check(ctx, settings)
		Expect(err).To(HaveOccurred())
		Expect(output).To(ContainSubstring(message))
	},
		Entry("a relative mount", `"mounts": {"docs": "docs"}`, "mounts.docs must be an absolute path"),
		Entry("a mount's name that is a path", `"mounts": {"..": "/docs"}`, "a name in mounts"),
		Entry("a container on the network", `"toolContainers": {"node": "127.0.0.1:1"}`, "toolContainers.node must"))
})
