package mcp_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/oharness/oharness-operator/test/testbed"
)

// serverDir returns where the Makefile has put a server.
func serverDir(variable string) string {
	dir := os.Getenv(variable)
	if dir == "" {
		SkipForLackOf("the server in $" + variable + ", which make test installs")
	}
	return dir
}

// readmeBlock returns the first block of JSON that has the text, in the file that the pattern matches.
func readmeBlock(pattern, text string) string {
	files := Must(filepath.Glob(pattern))
	Expect(files).NotTo(BeEmpty())
	readme := string(Must(os.ReadFile(files[0])))
	for _, match := range regexp.MustCompile("(?s)```json\\s+(.*?)```").FindAllStringSubmatch(readme, -1) {
		if strings.Contains(match[1], text) {
			return match[1]
		}
	}
	Fail("the README has no block with " + text)
	return ""
}

// recordStarts puts a stand-in for a program first on the PATH. It notes its process id, and becomes the command.
func recordStarts(program, command string) (pids func() []string) {
	dir := GinkgoT().TempDir()
	script := fmt.Sprintf("#!/bin/sh\necho $$ >>%q\nexec %s \"$@\"\n", filepath.Join(dir, "pids"), command)
	Expect(os.WriteFile(filepath.Join(dir, program), []byte(script), 0o700)).To(Succeed())
	GinkgoT().Setenv("PATH", dir+":"+os.Getenv("PATH"))
	return func() []string { return strings.Fields(string(Must(os.ReadFile(filepath.Join(dir, "pids"))))) }
}

var _ = Describe("The MCP project's own server", func() {
	const everything = "node_modules/@modelcontextprotocol/server-everything"

	It("in TypeScript runs from its README's block, in one process until that is killed", func(ctx context.Context) {
		dir := serverDir("MCP_EVERYTHING_DIR")
		// npx takes a package that is installed in its working directory.
		const offline = `sh -c 'cd "$0" && exec %q --offline "$@"' %q`
		pids := recordStarts("npx", fmt.Sprintf(offline, Must(exec.LookPath("npx")), dir))
		a := start(ctx, readmeBlock(filepath.Join(dir, everything, "README.md"), `"npx"`))
		Expect(a.call(ctx, "everything__echo", `{"message": "a"}`)).To(Equal("Echo: a"))
		Expect(a.call(ctx, "everything__get-sum", `{"a": 2, "b": 3}`)).To(ContainSubstring("is 5"))
		Expect(a.warnings()).To(BeEmpty())
		Expect(pids()).To(HaveLen(1))

		Expect(syscall.Kill(-Must(strconv.Atoi(pids()[0])), syscall.SIGKILL)).To(Succeed())
		Expect(a.call(ctx, "everything__echo", `{"message": "b"}`)).To(Equal("Echo: b"))
	})

	DescribeTable("in TypeScript is called over HTTP across restarts", func(ctx context.Context, mode, path string) {
		script := filepath.Join(serverDir("MCP_EVERYTHING_DIR"), everything, "dist/index.js")
		listener := Must(new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0"))
		address := listener.Addr().String()
		Expect(listener.Close()).To(Succeed())
		launch := func() (stop func()) {
			cmd := exec.CommandContext(ctx, "node", script, mode)
			cmd.Env = append(os.Environ(), "PORT="+strings.TrimPrefix(address, "127.0.0.1:"))
			Expect(cmd.Start()).To(Succeed())
			stop = func() {
				_ = cmd.Process.Kill()
				_ = cmd.Wait()
			}
			DeferCleanup(stop)
			Eventually(func() error {
				conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
				if err != nil {
					return err
				}
				return conn.Close()
			}).Should(Succeed())
			return stop
		}
		stop := launch()
		a := start(ctx, oneServerAt("http://"+address+path))
		Expect(a.call(ctx, "s__echo", `{"message": "a"}`)).To(Equal("Echo: a"))
		stop()
		Expect(a.call(ctx, "s__echo", `{"message": "b"}`)).To(ContainSubstring("nothing was sent"))
		stop = launch()
		Expect(a.call(ctx, "s__echo", `{"message": "c"}`)).To(Equal("Echo: c"))
		stop()
		launch()
		Expect(a.call(ctx, "s__echo", `{"message": "d"}`)).To(Equal("Echo: d"))
	}, Entry("streamable", "streamableHttp", "/mcp"), Entry("SSE", "sse", "/sse"))

	It("in Python runs from its README's block, in one process", func(ctx context.Context) {
		dir := serverDir("MCP_FETCH_DIR")
		pids := recordStarts("python", strconv.Quote(filepath.Join(dir, "bin/python")))
		page := Serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, "a plain page")
		}))
		block := readmeBlock(filepath.Join(dir, "lib/python*/site-packages/mcp_server_fetch-*/METADATA"), `"python"`)
		a := start(ctx, "{"+block+"}") // The README leaves out the outer braces.
		for range 2 {
			Expect(a.call(ctx, "fetch__fetch", `{"url": "`+page+`"}`)).To(ContainSubstring("a plain page"))
		}
		Expect(pids()).To(HaveLen(1))
	})

	It("in Go, on protocol 2026-07-28, keeps its process and its state", func(ctx context.Context) {
		program := filepath.Join(GinkgoT().TempDir(), "server")
		const example = "github.com/modelcontextprotocol/go-sdk/examples/server/sequentialthinking"
		output, err := exec.CommandContext(ctx, "go", "build", "-o", program, example).CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), string(output))
		pids := recordStarts("sequentialthinking", strconv.Quote(program))
		a := start(ctx, `{"mcpServers": {"s": {"command": "sequentialthinking"}}}`)
		a.call(ctx, "s__start_thinking", `{"problem": "a riddle", "sessionId": "one"}`)
		Expect(a.call(ctx, "s__review_thinking", `{"sessionId": "one"}`)).To(ContainSubstring("a riddle"))
		Expect(a.log()).To(ContainSubstring("protocol=2026-07-28"))
		Expect(pids()).To(HaveLen(1))
	})
})

var _ = Describe("kubernetes-mcp-server, of the Go SDK,", func() {
	It("runs from its README's block, in one process", func(ctx context.Context) {
		modules := filepath.Join(serverDir("MCP_KUBERNETES_DIR"), "node_modules")
		cluster := Serve(http.NotFoundHandler())
		kubeconfig := filepath.Join(GinkgoT().TempDir(), "kubeconfig")
		const format = `{"kind": "Config", "apiVersion": "v1", "current-context": "fake",
			"contexts": [{"name": "fake", "context": {"cluster": "fake"}}],
			"clusters": [{"name": "fake", "cluster": {"server": %q}}]}`
		Expect(os.WriteFile(kubeconfig, fmt.Appendf(nil, format, cluster), 0o600)).To(Succeed())
		// The block asks npx for the latest version, which only the registry knows. This starts the installed one.
		program := filepath.Join(modules, ".bin/kubernetes-mcp-server")
		pids := recordStarts("npx", fmt.Sprintf(`env KUBECONFIG=%q sh -c 'exec "$0"' %q`, kubeconfig, program))
		a := start(ctx, readmeBlock(filepath.Join(modules, "kubernetes-mcp-server/README.md"), `"mcpServers"`))
		for range 2 {
			Expect(a.call(ctx, "kubernetes__configuration_view", "{}")).To(ContainSubstring(cluster))
		}
		Expect(a.warnings()).To(BeEmpty())
		Expect(pids()).To(HaveLen(1))
	})
})

// statelessServer speaks protocol 2026-07-28 alone. Its tool answers with the process id, and adds another tool.
const statelessServer = `
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
await new Promise(resolve => setTimeout(resolve, process.env.DELAY));
serveStdio(() => {
  const server = new McpServer({ name: 's', version: '1' });
  const pid = () => ({ content: [{ type: 'text', text: String(process.pid) }] });
  server.registerTool('grow', {}, () => { server.registerTool('pid', {}, pid); return pid(); });
  return server;
}, { legacy: 'reject' });
`

var _ = DescribeTable("A server of the current TypeScript SDK keeps its process", func(ctx context.Context, delay int) {
	const format = `{"mcpServers": {"s": {"command": "node", "args": ["--input-type=module", "-e", %q],
		"cwd": %q, "env": {"DELAY": %d}}}}`
	a := start(ctx, fmt.Sprintf(format, statelessServer, serverDir("MCP_EVERYTHING_DIR"), delay))
	pid := a.call(ctx, "s__grow", "{}")
	Eventually(a.tools).Should(ContainElement("s__pid"))
	Expect(a.call(ctx, "s__pid", "{}")).To(Equal(pid))
	Expect(a.log()).To(ContainSubstring("protocol=2026-07-28"))
}, Entry("when it starts at once", 0), Entry("when it starts slowly, as under npx", 5500))
