package files_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/oharness/oharness-operator/test/testbed"
)

func TestFiles(t *testing.T) { RunSuite(t, "files") }

var _ = Describe("files", func() {
	var a Agent
	var workspace, project, outside string

	BeforeEach(func(ctx context.Context) {
		// The project is laid out as the kubelet lays out a volume.
		project = DirWith("..2026/docs/guide.md", "\ufeffone\r\ntwo\r\nthree\r\n")
		outside = DirWith("secret", Marker)
		options := OptionsWith(PluginEntry("files", ""))
		options.ProjectDir = project
		workspace = filepath.Join(options.DataDir, "workspace")
		options.Settings.Permissions.Deny = []string{"files_write(workspace/locked/*)"}
		a = StartAgent(ctx, options)
		for link, target := range map[string]string{
			project + "/..data": "..2026", project + "/docs": "..data/docs", project + "/out": outside,
			workspace + "/out": outside, workspace + "/file": outside + "/secret", workspace + "/up": "..",
		} {
			Expect(os.Symlink(target, link)).To(Succeed())
		}
	})

	It("writes, edits, reads, lists and searches", func(ctx context.Context) {
		a.Say(ctx, `/call files_write {"path": "notes/a.md", "content": "two\r\ntwo\r\nend\r\n"}`)
		Expect(a.Say(ctx, `/call files_edit {"path": "workspace/notes/a.md", "old": "two", "new": "2"}`)).
			To(ContainSubstring("occurs 2 times"))
		a.Say(ctx, `/call files_edit {"path": "notes/a.md", "old": "two\nend", "new": "2\n3"}`)
		Expect(ReadFile(workspace, "notes", "a.md")).To(Equal("two\r\n2\r\n3\r\n"))
		Expect(a.Say(ctx, `/call files_read {"path": "project/docs/guide.md", "limit": 2}`)).
			To(Equal("one\ntwo\n[more follows from offset 3]"))
		Expect(a.Say(ctx, `/call files_glob {"pattern": "**/*.md"}`)).
			To(Equal("project/docs/guide.md\nworkspace/notes/a.md\n"))
		Expect(a.Say(ctx, `/call files_grep {"pattern": "^two$"}`)).
			To(Equal("project/docs/guide.md:2:two\nworkspace/notes/a.md:1:two\n"))
	})

	It("edits plain lines of a file in which others end in CRLF", func(ctx context.Context) {
		WriteFile(workspace+"/mixed", "one\r\ntwo\nthree\n")
		Expect(a.Say(ctx, `/call files_edit {"path": "mixed", "old": "two\nthree", "new": "2\n3"}`)).
			To(HavePrefix("Replaced 1"))
		Expect(ReadFile(workspace, "mixed")).To(Equal("one\r\n2\n3\n"))
	})

	It("says what a binary file is, and does not search it", func(ctx context.Context) {
		Expect(os.WriteFile(filepath.Join(workspace, "a.pdf"), []byte("%PDF-1.4\n1 0 obj\n"), 0o600)).To(Succeed())
		Expect(a.Say(ctx, `/call files_read {"path": "a.pdf"}`)).
			To(HaveSuffix("workspace/a.pdf is a binary file (application/pdf, 17 bytes) and cannot be shown"))
		Expect(a.Say(ctx, `/call files_grep {"pattern": "obj"}`)).To(Equal("Nothing matches."))
	})

	It("lets no path or link out of its roots, and does not change the project", func(ctx context.Context) {
		for _, path := range []string{
			outside + "/secret", "../sessions.db", "out/secret", "project/out/secret",
			"file", "up/sessions.db", "workspace/../../lock",
		} {
			Expect(a.Say(ctx, `/call files_read {"path": "`+path+`"}`)).To(HavePrefix("The tool failed"), path)
			a.Say(ctx, `/call files_write {"path": "`+path+`", "content": "changed"}`)
		}
		Expect(a.Say(ctx, `/call files_grep {"pattern": "m4rk3r|SQLite"}`)).To(Equal("Nothing matches."))
		Expect(ReadFile(outside, "secret")).To(Equal(Marker))
		Expect(a.Say(ctx, `/call files_write {"path": "project/docs/guide.md", "content": "x"}`)).
			To(ContainSubstring("read-only"))
	})

	It("matches rules against one spelling of a path", func(ctx context.Context) {
		for _, path := range []string{"locked/a", "./locked//a", "workspace/open/../locked/a", "project/../locked/a"} {
			Expect(a.Say(ctx, `/call files_write {"path": "`+path+`", "content": "x"}`)).
				To(ContainSubstring("denies it"), path)
		}
	})
})
