package files_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/plugin/plugintest"
	"github.com/oharness/oharness-operator/plugins/files"
	. "github.com/oharness/oharness-operator/test/testbed"
)

var _ = Describe("The files of a team", func() {
	const listAll = `/call files_glob {"pattern": "**"}`
	const searchAll = `/call files_grep {"pattern": "m4rk3r"}`
	write := func(path, text string) string {
		return fmt.Sprintf(`/call files_write {"path": %q, "content": %q}`, path, text)
	}
	read := func(path string) string { return fmt.Sprintf(`/call files_read {"path": %q}`, path) }
	annsWorkspace := fmt.Sprintf("callers/%x/workspace", sha256.Sum256([]byte("key:ann")))
	bobsWorkspace := fmt.Sprintf("callers/%x/workspace", sha256.Sum256([]byte("key:bob")))

	var options harness.Options
	BeforeEach(func() { options = OptionsWith(PluginEntry("files", "")) })

	It("are each caller's own, and those from before are the token's", func(ctx context.Context) {
		before := StartAgent(ctx, options)
		before.Say(ctx, write("old.txt", "of the token"))
		Expect(before.Close(ctx)).To(Succeed())
		Expect(filepath.Join(options.DataDir, "callers")).NotTo(BeAnExistingFile())

		options.ProjectDir = DirWith("guide.md", "for all")
		team := StartTeam(ctx, options)
		ann, bob := team.Member("ann"), team.Member("bob")
		ann.Say(ctx, write("a.txt", "of ann"))
		bob.Say(ctx, write("a.txt", "of bob"))
		bob.Say(ctx, `/call files_edit {"path": "a.txt", "old": "of", "new": "by"}`)
		Expect(ann.Say(ctx, `/call files_grep {"pattern": "."}`)).
			To(Equal("project/guide.md:1:for all\nworkspace/a.txt:1:of ann\n"))
		Expect(bob.Say(ctx, read("a.txt"))).To(Equal("by bob"))
		Expect(team.TokenHolder().Say(ctx, listAll)).To(Equal("project/guide.md\nworkspace/old.txt\n"))
		Expect(ReadFile(options.DataDir, annsWorkspace, "a.txt")).To(Equal("of ann"))
	})

	It("are pooled with shared: true", func(ctx context.Context) {
		team := StartTeam(ctx, OptionsWith(PluginEntry("files", `{"shared": "true"}`)))
		team.Member("ann").Say(ctx, write("a.txt", "of all"))
		Expect(team.Member("bob").Say(ctx, read("a.txt"))).To(Equal("of all"))
		Expect(team.TokenHolder().Say(ctx, read("a.txt"))).To(Equal("of all"))
	})

	It("keep apart names that a path would confuse", func(ctx context.Context) {
		running := plugintest.Start(GinkgoT(), files.Plugin(), "", plugin.Environment{})
		for _, name := range []string{
			"token", "user:token", "user:ann", "user:Ann", "key:ann", "user:ann/", "user:x/../ann", "user:/../..",
		} {
			ctx := plugin.WithCaller(ctx, plugin.Caller{Name: name})
			Expect(running.Call(ctx, "files_glob", `{"pattern": "**"}`)).To(Equal("Nothing matches."), name)
			Must(running.Call(ctx, "files_write", `{"path": "a", "content": "a"}`))
		}
		Expect(running.Call(ctx, "files_glob", `{"pattern": "**"}`)).To(Equal("workspace/a\n"))
	})

	It("are out of reach of another's paths and links", func(ctx context.Context) {
		team := StartTeam(ctx, options)
		ann, bob := team.Member("ann"), team.Member("bob")
		ann.Say(ctx, write("secret", Marker))
		team.TokenHolder().Say(ctx, write("secret", Marker))
		bob.Say(ctx, listAll)
		absolute := filepath.Join(options.DataDir, annsWorkspace)
		relative := "../../../" + annsWorkspace
		Expect(os.Symlink(absolute, filepath.Join(options.DataDir, bobsWorkspace, "absolute"))).To(Succeed())
		Expect(os.Symlink(relative, filepath.Join(options.DataDir, bobsWorkspace, "relative"))).To(Succeed())
		for _, dir := range []string{absolute, relative, "absolute", "relative", "../../../workspace"} {
			Expect(bob.Say(ctx, read(dir+"/secret"))).To(HavePrefix("The tool failed"), dir)
			Expect(bob.Say(ctx, write(dir+"/secret", "changed"))).To(HavePrefix("The tool failed"), dir)
		}
		Expect(bob.Say(ctx, searchAll)).To(Equal("Nothing matches."))
		Expect(ann.Say(ctx, read("secret"))).To(Equal(Marker))
	})

	It("are out of reach of a project that holds the data directory", func(ctx context.Context) {
		options.ProjectDir = DirWith("guide.md", "for all")
		options.DataDir = filepath.Join(options.ProjectDir, "data")
		Expect(os.Symlink("data/"+annsWorkspace, filepath.Join(options.ProjectDir, "link"))).To(Succeed())
		team := StartTeam(ctx, options)
		bob, token := team.Member("bob"), team.TokenHolder()
		team.Member("ann").Say(ctx, write("secret", Marker))
		token.Say(ctx, write("own", "of the token"))

		refused := HaveSuffix("is part of the harness's own data")
		for _, path := range []string{"data/" + annsWorkspace + "/secret", "link/secret", "link/absent"} {
			Expect(bob.Say(ctx, read("project/"+path))).To(refused, path)
			Expect(token.Say(ctx, read("project/"+path))).To(refused, path)
		}
		Expect(bob.Say(ctx, read("project/data/workspace/own"))).To(refused)
		Expect(bob.Say(ctx, listAll)).To(Equal("project/guide.md\n"))
		Expect(token.Say(ctx, searchAll)).To(Equal("Nothing matches."))
		Expect(token.Say(ctx, read("project/data/workspace/own"))).To(Equal("of the token"))
	})

	DescribeTable("leave a project in the data directory", func(ctx context.Context, dir, listed string) {
		options.ProjectDir = filepath.Join(options.DataDir, dir)
		WriteFile(filepath.Join(options.ProjectDir, "guide.md"), "text")
		Expect(StartTeam(ctx, options).Member("bob").Say(ctx, listAll)).To(Equal(listed))
	},
		Entry("open to all", "project", "project/guide.md\n"),
		Entry("to the token if it is in the token's workspace", "workspace/project", "Nothing matches."),
	)

	It("meet the permission rules by every path of their own", func(ctx context.Context) {
		options.Settings.Permissions.Deny = []string{"files_read(workspace/locked)"}
		ann := StartTeam(ctx, options).Member("ann")
		ann.Say(ctx, write("locked", Marker))
		Expect(os.Symlink("locked", filepath.Join(options.DataDir, annsWorkspace, "alias"))).To(Succeed())
		Expect(ann.Say(ctx, read("alias"))).To(ContainSubstring("is the same file as workspace/locked"))
	})
})
