package files_test

import (
	"context"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
	. "github.com/oharness/oharness-operator/test/testbed"
)

var _ = Describe("A permission rule on a file", func() {
	const stamped = "..2026_01_02_03_04_05.678"
	var workspace string

	// startWith starts an agent whose project is laid out as the kubelet lays out a volume.
	startWith := func(ctx context.Context, permissions config.Permissions) Agent {
		options := OptionsWith(PluginEntry("files", ""))
		project := DirWith(stamped+"/secret.txt", Marker, stamped+"/open.txt", "open m4rk3r")
		options.ProjectDir = project
		workspace = filepath.Join(options.DataDir, "workspace")
		permissions.Mode = config.ModeAuto
		options.Settings.Permissions = permissions
		WriteFile(workspace+"/private/key", Marker)
		for link, target := range map[string]string{
			project + "/..data": stamped, project + "/secret.txt": "..data/secret.txt",
			project + "/open.txt": "..data/open.txt",
			project + "/copy.txt": "secret.txt", project + "/loop": ".",
			workspace + "/door": "private", workspace + "/key": "private/key",
		} {
			Expect(os.Symlink(target, link)).To(Succeed())
		}
		Expect(os.Link(workspace+"/private/key", workspace+"/hard")).To(Succeed())
		return StartAgent(ctx, options)
	}

	DescribeTable("holds for every path, and for a search", func(ctx context.Context, permissions config.Permissions) {
		a := startWith(ctx, permissions)
		for _, path := range []string{
			"project/secret.txt", "project/..data/secret.txt", "project/" + stamped + "/secret.txt", "project/copy.txt",
			"project/loop/loop/..data/secret.txt", "private/key", "door/key", "key", "hard",
		} {
			Expect(a.Say(ctx, `/call files_read {"path": "`+path+`"}`)).
				To(MatchRegexp("permission rule|approval"), path)
		}
		Expect(a.Say(ctx, `/call files_read {"path": "project/..data/open.txt"}`)).To(Equal("open m4rk3r"))
		Expect(a.Say(ctx, `/call files_grep {"pattern": "m4rk3r"}`)).To(And(
			ContainSubstring("project/open.txt:1:"),
			ContainSubstring("left out by permission rules"),
			Not(ContainSubstring(Marker)),
		))
	},
		Entry("denied",
			config.Permissions{Deny: []string{"files_read(project/secret.txt)", "files_read(workspace/private/*)"}}),
		Entry("asked about",
			config.Permissions{Ask: []string{"files_*(project/secret.txt)", "files_*(workspace/private/*)"}}),
		Entry("named by a link",
			config.Permissions{Deny: []string{"files_read(project/copy.txt)", "files_read(workspace/door/*)"}}),
	)

	It("holds for a file that does not exist yet, and for a listing", func(ctx context.Context) {
		a := startWith(ctx, config.Permissions{Deny: []string{"files_*(workspace/private/*)"}})
		Expect(a.Say(ctx, `/call files_write {"path": "door/new/file", "content": "x"}`)).
			To(ContainSubstring("permission rule"))
		Expect(workspace + "/private/new").NotTo(BeAnExistingFile())
		Expect(a.Say(ctx, `/call files_glob {"pattern": "workspace/**"}`)).NotTo(ContainSubstring("key"))
	})

	It("lets a search see what a person has approved it for", func(ctx context.Context) {
		a := startWith(ctx, config.Permissions{Ask: []string{"files_*(workspace/private/*)"}})
		done := make(chan api.Turn, 1)
		go func() {
			const prompt = `/call files_grep {"pattern": "m4rk3r", "glob": "private/*"}`
			turn, _ := a.Run(ctx, a.SessionID, api.TurnRequest{Text: prompt, Interactive: true})
			done <- turn
		}()
		Eventually(a.Interactions).Should(HaveLen(1))
		Must(a.Answer(ctx, a.Interactions()[0].ID, api.Answer{Action: api.ActionAllow}))
		Expect((<-done).Text).To(ContainSubstring(Marker))
	})
})
