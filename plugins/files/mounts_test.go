package files_test

import (
	"context"
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/oharness/oharness-operator/test/testbed"
)

func symlink(target, name string) { Expect(os.Symlink(target, name)).To(Succeed()) }

func descriptionOf(a Agent, name string) string {
	for _, tool := range a.Context().Tools {
		if tool.Name == name {
			return tool.Description
		}
	}
	return ""
}

var _ = Describe("A mount", func() {
	It("is read and searched under one spelling, and never changed or left", func(ctx context.Context) {
		docs := DirWith("..2026/guide/a.md", "open", "..2026/secret.md", Marker)
		other := DirWith("b.md", "open too")
		symlink("..2026", docs+"/..data")
		symlink("..data/guide", docs+"/guide")
		symlink("..data/secret.md", docs+"/secret.md")
		symlink("secret.md", docs+"/copy.md")
		symlink(docs, other+"/out")
		options := OptionsWith(PluginEntry("files", ""))
		options.Settings.Mounts = map[string]string{"docs": docs, "other": other}
		options.Settings.Permissions.Deny = []string{"files_read(mounts/docs/secret.md)"}
		a := StartAgent(ctx, options)
		read := func(path string) string { return a.Say(ctx, `/call files_read {"path": "`+path+`"}`) }

		Expect(descriptionOf(a, "files_read")).
			To(HaveSuffix(`"workspace/" or, for reading only, "mounts/docs/" or "mounts/other/".`))
		Expect(read("mounts/docs/guide/a.md")).To(Equal("open"))
		for _, path := range []string{"docs/..data/secret.md", "docs/..2026/secret.md", "other/../docs/copy.md"} {
			Expect(read("mounts/"+path)).To(ContainSubstring("permission rule"), path)
		}
		Expect(read("mounts/other/out/guide/a.md")).To(HavePrefix("The tool failed"))
		Expect(read("mounts/gone/a.md")).To(ContainSubstring(`"mounts/docs/"`))
		Expect(a.Say(ctx, `/call files_grep {"pattern": ".", "glob": "mounts/**"}`)).To(Equal(
			"mounts/docs/guide/a.md:1:open\nmounts/other/b.md:1:open too\n[files left out by permission rules: 2]"))
		Expect(a.Say(ctx, `/call files_edit {"path": "mounts/other/b.md", "old": "too", "new": ""}`)).
			To(ContainSubstring("mounts/other is read-only"))
	})

	It("takes no name from the workspace of an agent that has none", func(ctx context.Context) {
		options := OptionsWith(PluginEntry("files", ""))
		a := StartAgent(ctx, options)
		Expect(descriptionOf(a, "files_read")).To(HaveSuffix(`A path starts with "workspace/".`))
		for _, path := range []string{"mounts/a/..data/b", "sandbox/a"} {
			a.Say(ctx, `/call files_write {"path": "`+path+`", "content": "kept"}`)
			Expect(ReadFile(options.DataDir, "workspace", path)).To(Equal("kept"))
		}
	})
})
