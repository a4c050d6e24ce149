package clients_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/oharness/oharness-operator/test/binary"
	"github.com/oharness/oharness-operator/test/fakemodel"
)

// demoTerminal is the second terminal of someone who has started the demo.
type demoTerminal struct {
	dir string
	// printed is the demo's output, and export the line in it that the terminal is set up with.
	printed, export string
}

// startDemo runs the demo in a directory that looks like a clone after `make build`.
func startDemo() demoTerminal {
	dir := GinkgoT().TempDir()
	Expect(os.Symlink(filepath.Join(must(binary.Root(bg)), "config"), filepath.Join(dir, "config"))).To(Succeed())
	Expect(os.Symlink(filepath.Dir(oharness), filepath.Join(dir, "bin"))).To(Succeed())
	cmd := exec.CommandContext(bg, must(binary.Build(bg, "hack/demo", dir)))
	cmd.Dir = dir
	demo := must(gexec.Start(cmd, GinkgoWriter, GinkgoWriter))
	DeferCleanup(func() { Expect(demo.Interrupt().Wait(time.Minute)).To(gexec.Exit(0)) })
	Eventually(demo, 3*time.Minute).Should(gbytes.Say("Ctrl-C stops the demo"))
	printed := string(demo.Out.Contents())
	return demoTerminal{dir: dir, printed: printed, export: regexp.MustCompile(`export .*`).FindString(printed)}
}

// command returns a line as the terminal would run it.
func (t demoTerminal) command(ctx context.Context, line string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "bash", "-c", t.export+"\nexec "+line)
	cmd.Dir = t.dir
	cmd.Env = []string{"HOME=" + t.dir, "PATH=" + os.Getenv("PATH")}
	return cmd
}

// play runs a command, types what its transcript shows a person typing, and expects the other lines in their order.
// In those, "…" stands for any text, and an age is ignored.
func (t demoTerminal) play(command, transcript string) {
	By(command)
	var typed, shown []string
	for line := range strings.Lines(transcript) {
		if prompt, isPrompt := strings.CutPrefix(line, "> "); isPrompt {
			typed = append(typed, prompt)
		} else if _, answer, isAnswer := strings.Cut(line, "REASON] "); isAnswer {
			typed = append(typed, answer)
			shown = append(shown, `Allow\?`)
		} else {
			shown = append(shown, strings.ReplaceAll(regexp.QuoteMeta(withoutPaddingAndAge(line)), "…", ".*"))
		}
	}
	ctx, cancel := context.WithTimeout(bg, 2*time.Minute)
	defer cancel()
	cmd := t.command(ctx, command)
	cmd.Stdin = strings.NewReader(strings.Join(typed, ""))
	out, err := cmd.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", out)
	Expect(strings.Join(strings.Fields(string(out)), " ")).To(MatchRegexp(strings.Join(shown, ".*")))
}

func withoutPaddingAndAge(line string) string {
	return regexp.MustCompile(` \d+s$`).ReplaceAllString(strings.Join(strings.Fields(line), " "), "")
}

// tutorialModel answers the tutorial's prompts as a real model might. It claims a write only if the tool made it.
func tutorialModel() http.Handler {
	inJSON := func(text string) string { return strings.TrimSuffix(strconv.Quote(text)[1:], `"`) }
	scripts := []string{"What is the capital of France?", "/say Paris."}
	for file, text := range map[string]string{"todo.md": "Buy milk", "tomorrow.md": "Buy eggs", "later.md": "Buy tea"} {
		scripts = append(scripts,
			inJSON(`Write "`+text+`" to `+file), inJSON(`/call files_write {"path":"`+file+`","content":"`+text+`"}`),
			"Wrote "+strconv.Itoa(len(text))+" bytes to workspace/"+file, "I wrote it to "+file)
	}
	model := &fakemodel.Server{}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // The model refuses half a body.
		r.Body = io.NopCloser(strings.NewReader(strings.NewReplacer(scripts...).Replace(string(body))))
		model.ServeHTTP(w, r)
	})
}

var _ = Describe("The tutorial", func() {
	It("works in the demo as it is written", func() {
		model := httptest.NewServer(tutorialModel())
		DeferCleanup(model.Close)
		terminal := startDemo()
		page := string(must(os.ReadFile("../../docs/tutorials/first-agent.md")))
		Expect(page).To(ContainSubstring("baseURL=http://localhost:11434/"))
		page = strings.ReplaceAll(page, "http://localhost:11434", model.URL)

		files := regexp.MustCompile("(?s)as `(\\w+\\.yaml)`.*?```yaml\n(.*?)```").FindAllStringSubmatch(page, -1)
		for _, file := range files {
			Expect(os.WriteFile(filepath.Join(terminal.dir, file[1]), []byte(file[2]), 0o600)).To(Succeed())
		}
		blocks := regexp.MustCompile("(?s)```console(\n.*?)```").FindAllStringSubmatch(page, -1)
		Expect(blocks).NotTo(BeEmpty())
		for _, block := range blocks {
			for _, step := range strings.Split(block[1], "\n$ ")[1:] {
				command, transcript, _ := strings.Cut(step, "\n")
				terminal.play(command, transcript)
			}
		}
	})
})
