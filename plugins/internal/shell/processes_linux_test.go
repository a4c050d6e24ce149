package shell_test

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/oharness/oharness-operator/test/testbed"
)

var _ = Describe("A command's processes", func() {
	// family leaves a child, an orphan with its own session and environment, and one with other limits.
	const family = `sleep 600 & echo $! > pids
		(setsid env -i sleep 600 >/dev/null 2>&1 & echo $! >> pids)
		(ulimit -m 100000; trap '' TERM HUP; sleep 600 & echo $! >> pids)
		echo $$ >> pids; cat pids`
	var a Agent
	BeforeEach(func(ctx context.Context) { a = StartAgent(ctx, startBox().options()) })

	expectGone := func(ctx context.Context) {
		GinkgoHelper()
		pids := strings.Fields(run(ctx, a, "cat pids"))
		Expect(pids).To(HaveLen(4))
		Eventually(func() []string { return pids }).ShouldNot(ContainElement(Satisfy(exists)))
	}

	It("all end when the turn is cancelled, and those of other commands do not", func(ctx context.Context) {
		other, _, _ := strings.Cut(run(ctx, a, "(setsid sleep 600 & echo $!)"), "\n")
		_, result := begin(ctx, a, family+"; wait")
		Expect(a.Cancel(ctx, a.SessionID)).To(Succeed())
		result()
		expectGone(ctx)
		Expect(exists(other)).To(BeTrue())
	})

	It("all end at the timeout", func(ctx context.Context) {
		Expect(a.Say(ctx, callOf("shell", input{"command": family + "; wait", "timeout": 2}))).
			To(HaveSuffix("[timed out, and was killed]"))
		expectGone(ctx)
	})

	It("hold up no call once the shell has ended, and run until they are killed", func(ctx context.Context) {
		text := run(ctx, a, family)
		Expect(text).To(ContainSubstring("[exit code 0; processes that it started still run"))
		Expect(strings.Fields(text)[:3]).To(HaveEach(Satisfy(exists)))
		Expect(a.Say(ctx, callOf("shell_kill", input{"id": idIn(text)}))).To(HaveSuffix("[exit code 0]"))
		expectGone(ctx)
	})

	It("go first when memory runs out, and the server's memory is closed to them", func(ctx context.Context) {
		Expect(run(ctx, a, "cat /proc/self/oom_score_adj")).To(Equal("1000\n"))
		// The kernel gives these files to root when a process is not dumpable.
		Expect(run(ctx, a, "stat -c %u /proc/$PPID/mem")).To(Equal("0\n"))
	})
})

var _ = DescribeTable("A sandbox that cannot serve says why in its termination log",
	func(ctx context.Context, path, flag, wanted string) {
		dir := DirWith("token", "token", "file", "")
		cmd := exec.CommandContext(ctx, oharness, "sandbox", "--listen=127.0.0.1:0", "--dir=work", "--token-file=token",
			"--termination-log=log", flag)
		cmd.Dir = dir
		cmd.Env = []string{"PATH=" + path}
		Expect(cmd.Run()).To(MatchError("exit status 1"))
		Expect(ReadFile(filepath.Join(dir, "log"))).To(MatchRegexp(wanted))
	},
	Entry(nil, "/bin", "--token-file=", "^a sandbox on a TCP address needs --token-file$"),
	Entry(nil, "/bin", "--token-file=file", "^the sandbox's token cannot be read: file is empty$"),
	Entry(nil, "/bin", "--dir=file/work", "^the sandbox's directory /.*/file/work cannot be written: not a directory$"),
	Entry(nil, "/nowhere", "--dir=work", "^the sandbox's image has no shell: neither bash nor sh is on its PATH$"),
)
