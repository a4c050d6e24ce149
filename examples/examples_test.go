package examples_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/client"
	"github.com/oharness/oharness-operator/test/binary"
	. "github.com/oharness/oharness-operator/test/testbed"
)

func TestExamples(t *testing.T) { RunSuite(t, "Examples") }

var _ = Describe("The examples", func() {
	It("work as a module in Go and in Python, and as a custom build", func(ctx context.Context) {
		dir := GinkgoT().TempDir()
		root := Must(binary.Root(ctx))
		a := StartAgent(ctx, OptionsWith(ModuleEntry("hello-tools",
			Must(binary.Build(ctx, "examples/hello-module", dir)), `{"greeting": "Hi"}`),
			ModuleEntry("words", filepath.Join(root, "examples", "words.py"), "")))
		Expect(a.Say(ctx, `/call hello_greet {"name": "you"}`+"\n"+`/call words_count {"text": "één two three"}`)).
			To(Equal("Hi, you!\n\n3"))

		server := Must(binary.Harness(ctx, Must(binary.Build(ctx, "examples/custom-build", dir)),
			DemoHome(`{"id": "hello-tools"}`)))
		defer server.Kill()
		Expect(Must((&client.Client{URL: server.API}).Context(ctx)).Tools).
			To(ContainElement(HaveField("Name", "hello_greet")))
	})

	It("embed a harness in a program outside this module", func(ctx context.Context) {
		root := Must(binary.Root(ctx))
		const name = "github.com/oharness/oharness-operator"
		const outside = "example.com/outside"
		goMod := strings.Replace(ReadFile(root, "go.mod"), name, outside, 1) +
			"require " + name + " v0.0.0\nreplace " + name + " => " + root
		dir := DirWith(
			"go.mod", goMod,
			"go.sum", ReadFile(root, "go.sum"),
			"hello/hello.go", ReadFile(root, "examples", "hello", "hello.go"),
			"main.go", strings.ReplaceAll(ReadFile(root, "examples", "embed", "main.go"), name+"/examples", outside),
		)
		cmd := exec.CommandContext(ctx, "go", "run", ".")
		cmd.Dir = dir
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOPROXY=off")
		cmd.Stderr = GinkgoWriter
		Expect(cmd.Output()).To(BeEquivalentTo("completed Hello, world!\n"))
	})
})
