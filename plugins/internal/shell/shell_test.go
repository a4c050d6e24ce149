package shell_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"unicode/utf8"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/plugin/plugintest"
	"github.com/oharness/oharness-operator/plugins/internal/sandboxlink"
	"github.com/oharness/oharness-operator/plugins/internal/shell"
	. "github.com/oharness/oharness-operator/test/testbed"
)

var _ = Describe("The shell", func() {
	var (
		b *box
		a Agent
	)
	BeforeEach(func(ctx context.Context) {
		b = startBox()
		a = StartAgent(ctx, b.options())
	})

	It("keeps the contract", func() {
		plugintest.Check(GinkgoT(), shell.Plugin(&sandboxlink.Link{}),
			fmt.Sprintf(`{"url": %q, "tokenFile": %q}`, b.url, b.tokenFile))
	})

	It("gives the output in order and the exit code, with no input, terminal or arguments", func(ctx context.Context) {
		Expect(run(ctx, a, `echo one; echo two >&2; printf three; exit 3`)).To(Equal("one\ntwo\nthree\n[exit code 3]"))
		Expect(run(ctx, a, `cat; read x; echo "$? $#"; test -t 1 || test -p /dev/stdin || echo none`)).
			To(Equal("1 0\nnone\n"))
		Expect(run(ctx, a, `touch ~/a && echo "$HOME ${BASH_VERSION:+bash}"`)).To(Equal(b.dir + "/home bash\n"))
		Expect(run(ctx, a, `kill -9 $$`)).To(Equal("[exit code 137]"))
		Expect(run(ctx, a, `echo (`)).To(And(ContainSubstring("syntax error"), HaveSuffix("[exit code 2]")))
	})

	It("uses sh where there is no bash", func(ctx context.Context) {
		b.stop()
		b.path = openDir()
		Expect(os.Symlink(Must(exec.LookPath("sh")), b.path+"/sh")).To(Succeed())
		b.start()
		Expect(run(ctx, a, `echo "$0 $#"`)).To(Equal(b.path + "/sh 0\n"))
	})

	It("keeps the start and the end of a flood, and makes text of any bytes", func(ctx context.Context) {
		text := run(ctx, a, `echo first; yes | head -c 50000000; echo last`)
		Expect(text).To(MatchRegexp(`^first\n[y\n]+\[499\d{5} bytes left out\][y\n]+last\n$`))
		Expect(run(ctx, a, `printf 'a\0\0b\377é'`)).To(Equal("a\uFFFDb\uFFFDé"))
		text = run(ctx, a, `head -c 1000000 /dev/urandom; exit 1`)
		Expect(utf8.ValidString(text)).To(BeTrue())
		Expect(text).To(HaveSuffix("[exit code 1]"))
	})

	It("refuses bad input", func(ctx context.Context) {
		Expect(run(ctx, a, " ")).To(ContainSubstring("the command is empty"))
		Expect(run(ctx, a, "echo \x00")).To(ContainSubstring("nothing ran: a command cannot hold a NUL"))
		Expect(run(ctx, a, strings.Repeat("a", 121<<10))).To(ContainSubstring("at most 120 KiB"))
		Expect(a.Say(ctx, callOf("shell", input{"command": "true", "timeout": 3601}))).To(ContainSubstring("1 to 3600"))
		Expect(a.Say(ctx, callOf("shell_kill", input{"id": ".."}))).To(ContainSubstring("not an id"))
		WriteFile(b.tokenFile+"-other", "other")
		b.tokenFile += "-other"
		Expect(run(ctx, StartAgent(ctx, b.options()), "true")).
			To(ContainSubstring("nothing ran: the sandbox does not take this token"))
	})

	It("shows clients the output of a running command, and stores none of that", func(ctx context.Context) {
		folder := folderOf(ctx, a)
		live, result := begin(ctx, a, `printf 'one\303'; until test -e go; do sleep 0.01; done; printf '\251'`)
		Expect(live).To(And(HaveField("Text", "one"), HaveField("Tool", "shell"), HaveField("CallID", Not(BeEmpty()))))
		WriteFile(folder+"/go", "")
		Expect(result()).To(Equal("oneé"))
		Expect(live.ID).To(ContainSubstring("."), "only a stored event has a whole number")
	})

	It("runs a command in the background through a restart of the harness", func(ctx context.Context) {
		options := b.options()
		a = StartAgent(ctx, options)
		const line = `echo one; until test -e go; do sleep 0.01; done; echo two; exit 4`
		id := idIn(a.Say(ctx, callOf("shell", input{"command": line, "background": true})))
		Eventually(a.Say).WithArguments(ctx, callOf("shell_output", input{"id": id})).
			Should(Equal("one\n[still running; for newer output, pass from=4]"))
		Expect(a.Close(ctx)).To(Succeed())

		other := StartAgent(ctx, options)
		Expect(other.Say(ctx, callOf("shell_kill", input{"id": id}))).
			To(ContainSubstring("no such command of this session"))
		a.Harness = other.Harness
		run(ctx, a, "touch go")
		Expect(a.Say(ctx, callOf("shell_output", input{"id": id, "from": 4, "wait": 60}))).
			To(Equal("two\n[exit code 4]"))
	})

	It("bounds the commands of a session", func(ctx context.Context) {
		sleep := callOf("shell", input{"command": "sleep 600", "background": true}) + "\n"
		first := idIn(a.Say(ctx, strings.Repeat(sleep, 16)))
		Expect(run(ctx, a, "true")).To(ContainSubstring("nothing ran: 16 commands of this session still run, " +
			"which is the limit; kill one of " + first))
		Expect(a.Say(ctx, callOf("shell_kill", input{"id": first}))).To(Equal("[killed]"))
		Expect(run(ctx, a, "echo again")).To(Equal("again\n"))
	})

	Describe("when its connection breaks", func() {
		const line = `echo run >> runs; echo begun; while test ! -e go -a -e runs; do sleep 0.01; done; echo done`

		It("gets back to the command", func(ctx context.Context) {
			folder := folderOf(ctx, a)
			_, result := begin(ctx, a, line)
			b.cut()
			WriteFile(folder+"/go", "")
			Expect(result()).To(Equal("begun\ndone\n"))
			Expect(ReadFile(folder, "runs")).To(Equal("run\n"))
		})

		DescribeTable("says that the outcome is unknown, and keeps the files",
			func(ctx context.Context, end func(), cause string) {
				_, result := begin(ctx, a, line)
				end()
				b.start()
				Expect(
					result(),
				).To(And(ContainSubstring("outcome unknown: "+cause), HaveSuffix("until then:\nbegun\n")))
				Expect(run(ctx, a, "cat runs; rm runs")).To(Equal("run\n"))
			},
			Entry("if the sandbox was stopped", func() { b.stop() }, "the sandbox was stopped"),
			Entry("if it was killed", func() { b.server.Kill() }, "the sandbox was restarted or replaced. "+
				"It was killed without warning, which most often means that it ran out of memory."),
		)
	})

	Describe("a session's folder", func() {
		It("is shared with its subagents", func(ctx context.Context) {
			Expect(a.Say(ctx, callOf("task", input{"prompt": callOf("shell", input{"command": "pwd"})}))).
				To(Equal(folderOf(ctx, a) + "\n"))
		})

		It("is deleted with the session, whatever its modes, and its commands are killed", func(ctx context.Context) {
			folder := folderOf(ctx, a)
			pid, _, _ := strings.Cut(run(ctx, a, `mkdir -p a/b; chmod 0 a/b a; sleep 600 & echo $!`), "\n")
			Expect(a.DeleteSession(ctx, a.SessionID)).To(Succeed())
			Eventually(folder).ShouldNot(BeAnExistingFile())
			Eventually(exists).WithArguments(pid).Should(BeFalse())
		})

		It("is deleted when the session expires", func(ctx context.Context) {
			options := b.options()
			a = StartAgent(ctx, options)
			folder := folderOf(ctx, a)
			Expect(a.Close(ctx)).To(Succeed())
			options.Settings.Limits.SessionTTL = 1e9
			StartAgent(ctx, options)
			Eventually(folder).ShouldNot(BeAnExistingFile())
		})

		It("is deleted later if the sandbox is down, and never passes to a new session", func(ctx context.Context) {
			options := b.options()
			a = StartAgent(ctx, options)
			a.SessionID = Must(a.EnsureSession(ctx, "-same", api.SessionSettings{})).ID
			old := folderOf(ctx, a)
			run(ctx, a, "touch private")
			b.stop()
			Expect(a.DeleteSession(ctx, "-same")).To(Succeed())
			Expect(a.Close(ctx)).To(Succeed())
			Expect(old).To(BeADirectory())

			a.Harness = StartAgent(ctx, options).Harness
			Must(a.EnsureSession(ctx, "-same", api.SessionSettings{}))
			b.start()
			Expect(folderOf(ctx, a)).NotTo(Equal(old))
			Expect(run(ctx, a, "ls -A")).To(Equal("(no output)"))
			Eventually(old).ShouldNot(BeAnExistingFile())
			Eventually(os.ReadDir).WithArguments(options.DataDir + "/shell/deleted").Should(BeEmpty())
		})
	})

	It("gets the files of a skill that is laid out as in a ConfigMap's volume", func(ctx context.Context) {
		skills := DirWith(
			"..2026/greet/SKILL.md", "---\ndescription: Greets\n---\nRun scripts/greet.",
			"..2026/greet/scripts/greet", "#!/bin/sh\necho hello", "..2026/greet/notes", "text", "outside", Marker,
			"..2026/greet/.git/config", Marker)
		for link, target := range map[string]string{
			"..data": "..2026", "greet": "..data/greet",
			"..2026/greet/same": "notes", "..2026/greet/loop": ".", "..2026/greet/out": "../../outside",
		} {
			Expect(os.Symlink(target, filepath.Join(skills, link))).To(Succeed())
		}
		options := b.options()
		options.Settings.SkillDirs = []string{skills}
		a = StartAgent(ctx, options)
		load := callOf("skill", input{"name": "greet"})
		Expect(a.Say(ctx, load)).To(And(ContainSubstring("at .skills/greet/,"), HaveSuffix("\n\nRun scripts/greet.")))
		const look = `cd .skills/greet; scripts/greet; test -x notes || cat same; echo; LC_ALL=C ls -A; touch more`
		Expect(run(ctx, a, look)).To(Equal("hello\ntext\nSKILL.md\nnotes\nsame\nscripts\n"))
		a.Say(ctx, load)
		Expect(run(ctx, a, `ls .skills/greet`)).NotTo(ContainSubstring("more"))

		Expect(os.Truncate(skills+"/greet/notes", 65<<20)).To(Succeed())
		Expect(a.Say(ctx, load)).To(And(ContainSubstring("the limit of 64 MiB"), HaveSuffix("Run scripts/greet.")))
	})
})
