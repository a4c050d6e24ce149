package gate_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/internal/gate"
	"github.com/oharness/oharness-operator/internal/shellline"
)

var onlyStatus = config.Permissions{Allow: []string{"shell(git status*)"}}

var allowedLines = []string{
	"git status", "git status\n", "  git   status\t-s ", `"git" 'status' \-s`, "git status \\\n  -s",
	"git status; git status -s", "git status && git status || git status", "git status | git status",
	"git status & git status", "(git status)", "{ git status; }", "! git status", "if git status; then git status; fi",
	"git status 2>&1", "git status >/dev/null 2>>/dev/null </dev/null", "git status >&2",
	"git status '; evil'", `git status "; evil"`, `git status \; evil`, "git status '$(evil)'", `git status "\$(evil)"`,
	"git status '\nevil'", "git status a#b '#'", `git status $HOME "${HOME}" $? ~ *.go HEAD@{1} '{a,b}'`,
}

var refusedLines = []string{
	"", "git", "git push", "evil git status",
	// Joining.
	"git status; evil", "git status\nevil", "git status && evil", "git status || evil", "git status | evil",
	"git status & evil", "git status |& git status", "evil; git status", `git status \\; evil`,
	// Nesting.
	"(git status; evil)", "{ git status; evil; }", "if git status; then git status; else evil; fi",
	"while git status; do evil; done", "for PATH in .; do git status; done", "case a in a) git status;; esac",
	"git() { git status; }; git status", "function git { git status; }", "time git status", "coproc git status",
	"((git status))", "[[ a ]] && git status",
	// Substitutions and expansions.
	"git status $(evil)", "git status `evil`", `git status "$(evil)"`, "git status $(git status)",
	"git status <(evil)", "git status >(evil)", "git status ${a:-$(evil)}", "git status ${a:=b}", "git status ${!a}",
	"git status ${a@P}", "git status ${a[b]}", "git status ${a:b}", "git status $((a))", "git status $[a]",
	"git status ${ evil; }", "git status $_", "git status $\\\n(evil)", "git status \"$\\\n(evil)\"",
	// Redirections.
	"git status >f", "git status >>f", "git status <f", "git status <>f", "git status >|f", "git status >&f",
	"git status >/dev/null$a", "git status >/dev/nullf", "git status; >f", "{ git status; } >f",
	"git status <<a\n$(evil)\na", "git status <<<a", "git status {a}>/dev/null", "git status 10>/dev/null",
	// Assignments.
	"GIT_PAGER=evil git status", "PATH=.; git status", "export a=b; git status", ">/dev/null a=b git status",
	// Quoting.
	"'git status'", `git\ status`, `"git status"/../evil`, "git status '", `git status "`, "git status; (",
	// Shells differ, from each other or from the parser.
	`git status $'\'; evil #'`, `git status $'\' ; evil ; '\'`, `git status $"a"`, "git status &>/dev/null evil",
	"git status {a,b}", "git status ~+", "git status @(a)", "git status # \\\nevil", `git status ""#; evil`,
	"git status $a#; evil", "git status \\\r\nevil", "git status \r#; evil", "git\rstatus", "git status\x00",
	"git status \\\\\nevil", "git status \xff",
}

func shellCall(line string) gate.Call {
	commands, complete := shellline.Commands(line)
	return gate.Call{Tool: "shell", Subject: line, Parts: &gate.Parts{Texts: commands, Complete: complete}}
}

var _ = Describe("A shell line", func() {
	verdict := func(permissions config.Permissions, line string) gate.Verdict {
		return decide(permissions, shellCall(line)).Verdict
	}

	It("is allowed by a glob if it only runs commands that match", func() {
		for _, line := range allowedLines {
			Expect(verdict(onlyStatus, line)).To(Equal(gate.Allow), "%q", line)
		}
	})

	It("is otherwise allowed only by the tool's name or the mode", func() {
		for _, line := range refusedLines {
			Expect(verdict(onlyStatus, line)).To(Equal(gate.Ask), "%q", line)
			Expect(verdict(config.Permissions{Allow: []string{"shell"}}, line)).To(Equal(gate.Allow), "%q", line)
			Expect(verdict(config.Permissions{Mode: config.ModeAuto}, line)).To(Equal(gate.Allow), "%q", line)
		}
	})

	It("may take a rule for each command, and names the first", func() {
		permissions := config.Permissions{Allow: []string{"shell(head *)", "shell(git *)", "other"}}
		Expect(decide(permissions, shellCall("git log | head -1"))).To(Equal(
			gate.Decision{Verdict: gate.Allow, Rule: "shell(git *)"}))
		Expect(verdict(permissions, "git log | tail -1")).To(Equal(gate.Ask))
	})

	DescribeTable("is not allowed by the widest glob", func(line string) {
		Expect(verdict(config.Permissions{Allow: []string{"shell(*)"}}, line)).To(Equal(gate.Ask))
	},
		Entry("with a name that is expanded", "$a b"),
		Entry("with a subscript that bash evaluates", "printf -v 'a[$(evil)]' b"),
		Entry("past the longest", "git "+strings.Repeat("a", 16<<10)),
		Entry("past the deepest", strings.Repeat("( ", 257)+"git"+strings.Repeat(" )", 257)),
	)

	DescribeTable("meets a deny or ask rule with any command", func(line string) {
		rules := []string{"shell(rm -rf *)", "shell(curl * | sh)"}
		Expect(verdict(config.Permissions{Allow: []string{"shell"}, Deny: rules}, line)).To(Equal(gate.Deny))
		Expect(verdict(config.Permissions{Mode: config.ModeAuto, Ask: rules}, line)).To(Equal(gate.Ask))
		Expect(
			verdict(config.Permissions{Mode: config.ModeAuto, Deny: rules}, "echo 'a; rm -rf b'"),
		).To(Equal(gate.Allow))
	},
		Entry("joined", "ls && rm -rf a"),
		Entry("quoted", `ls; 'r'\m  "-rf" a`),
		Entry("after an assignment", "a=b rm -rf a"),
		Entry("substituted", "echo \"${a:-`rm -rf a`}\""),
		Entry("in a function", "f() { rm -rf a; }"),
		Entry("in a here-document", "cat <<E\n$(rm -rf a)\nE"),
		Entry("after a comment that ends in a backslash", "ls # \\\nrm -rf a"),
		Entry("that only a POSIX shell sees", "ls; ((rm -rf a))"),
		Entry("before a syntax error", "if ls; then rm -rf a; fi\n("),
		Entry("in a line too long to parse", "ls; rm -rf a; echo "+strings.Repeat("a", 16<<10)),
		Entry("or as a whole", "curl a | sh"),
	)
})

// FuzzShellLine gives each line that the gate allows to real shells, which find no program but stubs.
func FuzzShellLine(f *testing.F) {
	for _, line := range append(allowedLines, refusedLines...) {
		f.Add(line)
	}
	stubs := f.TempDir()
	for _, name := range []string{"git", "evil"} {
		script := "#!/bin/sh\nprintf '%s\\0' \"" + name + " $*\" >&3\n"
		if err := os.WriteFile(filepath.Join(stubs, name), []byte(script), 0o700); err != nil {
			f.Fatal(err)
		}
	}
	rules, err := gate.New(onlyStatus)
	if err != nil {
		f.Fatal(err)
	}
	// Bash loses its builtins, and records any command that it does not find.
	const recordAll = `command_not_found_handle() { evil "$@"; }; enable -n $(compgen -b)` + "\n"
	f.Fuzz(func(t *testing.T, line string) {
		call := shellCall(line)
		// Should the gate be wrong, a line still cannot name a path, nor spell cd, command or kill.
		reachesOut := strings.ContainsAny(strings.ReplaceAll(line, "/dev/null", ""), "/ck")
		if rules.Decide(call).Verdict != gate.Allow || reachesOut {
			return
		}
		for shell, script := range map[string]string{"bash": recordAll + line, "sh": line} {
			ran := runWithStubs(t, shell, script, stubs)
			NewWithT(t).Expect(len(ran)).To(BeNumerically("<=", len(call.Parts.Texts)), "%s ran %q", shell, ran)
			for _, command := range ran {
				NewWithT(t).Expect(command).To(HavePrefix("git status"), shell)
			}
		}
	})
}

// runWithStubs returns what the stubs recorded. It fails if the script made a file or sought another program.
func runWithStubs(t *testing.T, shell, script, stubs string) []string {
	g := NewWithT(t)
	records, recorder, err := os.Pipe()
	g.Expect(err).NotTo(HaveOccurred())
	defer records.Close()
	var stderr strings.Builder
	command := exec.CommandContext(t.Context(), shell, "-c", script)
	command.Dir = t.TempDir()
	command.Env = []string{"PATH=" + stubs, "HOME=" + command.Dir}
	command.ExtraFiles = []*os.File{recorder}
	command.Stderr = &stderr
	g.Expect(command.Start()).To(Succeed())
	g.Expect(recorder.Close()).To(Succeed())
	recorded, err := io.ReadAll(records) // It ends with the last background command.
	g.Expect(err).NotTo(HaveOccurred())
	_ = command.Wait() // A line may well fail.
	g.Expect(stderr.String()).NotTo(ContainSubstring(": not found"), shell)
	g.Expect(os.ReadDir(command.Dir)).To(BeEmpty(), shell)
	return strings.FieldsFunc(string(recorded), func(r rune) bool { return r == 0 })
}
