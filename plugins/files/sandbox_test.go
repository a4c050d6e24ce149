package files_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/internal/sandbox"
	. "github.com/oharness/oharness-operator/test/testbed"
)

var _ = Describe("The root sandbox/", func() {
	var (
		a        Agent
		server   *httptest.Server
		requests atomic.Int32
		// folder is what pwd prints.
		folder string
	)

	call := func(ctx context.Context, tool, input string, args ...any) string {
		return a.Say(ctx, "/call "+tool+" "+fmt.Sprintf(input, args...))
	}
	read := func(ctx context.Context, path string) string { return call(ctx, "files_read", `{"path": %q}`, path) }
	write := func(ctx context.Context, path string) string {
		return call(ctx, "files_write", `{"path": %q, "content": "new"}`, path)
	}

	BeforeEach(func(ctx context.Context) {
		tokenFile := filepath.Join(DirWith("token", "token"), "token")
		commands := sandbox.NewServer(sandbox.Options{
			Dir: GinkgoT().TempDir(), TokenFile: tokenFile, Log: slog.New(slog.DiscardHandler),
		})
		server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "/search") || strings.HasSuffix(r.URL.Path, "/file") ||
				strings.HasSuffix(r.URL.Path, "/aliases") {
				requests.Add(1)
			}
			commands.ServeHTTP(w, r)
		}))
		DeferCleanup(server.Close)
		// files is set up first, and still knows of the sandbox.
		options := OptionsWith(PluginEntry("files", ""),
			PluginEntry("shell", fmt.Sprintf(`{"url": %q, "tokenFile": %q}`, server.URL, tokenFile)))
		options.Settings.Permissions = config.Permissions{
			Mode: config.ModeAuto, Deny: []string{"files_*(sandbox/private/*)"},
		}
		a = StartAgent(ctx, options)
		folder, _, _ = strings.Cut(call(ctx, "shell", `{"command": "pwd"}`), "\n")
		Expect(folder).To(BeADirectory())
	})

	It("is the default root, and the folder of the session's shell", func(ctx context.Context) {
		Expect(descriptionOf(a, "files_edit")).To(ContainSubstring(`"sandbox/" (the default`))
		Expect(write(ctx, "shop/a.txt")).To(Equal("Wrote 3 bytes to sandbox/shop/a.txt."))
		Expect(call(ctx, "shell", `{"command": "cat shop/a.txt"}`)).To(HavePrefix("new"))
		Expect(read(ctx, folder+"/shop/a.txt")).To(Equal("new"))
		Expect(call(ctx, "files_glob", `{"pattern": %q}`, folder+"/*/*.txt")).To(Equal("sandbox/shop/a.txt\n"))
		Expect(read(ctx, "shop")).To(ContainSubstring("sandbox/shop is not a file"))
		Expect(read(ctx, "gone")).To(HaveSuffix("sandbox/gone: no such file or directory"))

		a.SessionID = Must(a.CreateSession(ctx, api.SessionSettings{})).ID
		Expect(read(ctx, "shop/a.txt")).To(ContainSubstring("no such file"))
		Expect(read(ctx, folder+"/shop/a.txt")).To(ContainSubstring("must lie in this session's folder"))
		Expect(write(ctx, folder+"/shop/b.txt")).To(ContainSubstring("must lie in this session's folder"))
	})

	It("keeps a file's mode, and a link to it, through an edit", func(ctx context.Context) {
		WriteFile(folder+"/run.sh", "echo old\r\n")
		Expect(os.Chmod(folder+"/run.sh", 0o775)).To(Succeed())
		symlink("run.sh", folder+"/link")
		Expect(call(ctx, "files_edit", `{"path": "link", "old": "old\n", "new": "new\n"}`)).To(HavePrefix("Replaced 1"))
		Expect(ReadFile(folder, "run.sh")).To(Equal("echo new\r\n"))
		Expect(Must(os.Stat(folder + "/run.sh")).Mode()).To(BeEquivalentTo(0o775))
		Expect(os.ReadDir(folder)).To(HaveLen(2))
	})

	It("is searched in one request, without .git", func(ctx context.Context) {
		for i := range 200 {
			WriteFile(fmt.Sprintf("%s/shop/p%d/a.go", folder, i), fmt.Sprintf("package p\n// mark %d\n", i))
		}
		WriteFile(folder+"/shop/.git/notes", "// mark 7")
		WriteFile(folder+"/long", strings.Repeat("line\n", 100_000))
		write(ctx, "workspace/a")
		requests.Store(0)
		Expect(call(ctx, "files_grep", `{"pattern": "mark 7$|^new"}`)).
			To(Equal("sandbox/shop/p7/a.go:2:// mark 7\nworkspace/a:1:new\n"))
		Expect(requests.Load()).To(BeEquivalentTo(1))
		Expect(call(ctx, "files_grep", `{"pattern": "line"}`)).To(HaveSuffix("[more follows; narrow the search]"))
	})

	It("keeps a rule for every path of a file", func(ctx context.Context) {
		WriteFile(folder+"/private/key", Marker)
		symlink("private", folder+"/door")
		symlink("private/key", folder+"/key")
		Expect(os.Link(folder+"/private/key", folder+"/hard")).To(Succeed())
		for _, path := range []string{
			"private/key", folder + "/private/key", "a/../private/key", "door/key", "key", "hard",
		} {
			Expect(read(ctx, path)).To(ContainSubstring("permission rule"), path)
			Expect(write(ctx, path)).To(ContainSubstring("permission rule"), path)
		}
		Expect(write(ctx, "door/other")).To(ContainSubstring("permission rule"))
		Expect(call(ctx, "files_grep", `{"pattern": "."}`)).
			To(Equal("Nothing matches.\n[files left out by permission rules: 4]"))
	})

	It("lets no path or link out of the session's folder", func(ctx context.Context) {
		outside := filepath.Dir(folder)
		WriteFile(outside+"/secret", Marker)
		symlink("..", folder+"/up")
		symlink(outside+"/secret", folder+"/file")
		for _, path := range []string{"../secret", "sandbox/../../secret", folder + "/../secret", "up/secret", "file"} {
			Expect(read(ctx, path)).To(HavePrefix("The tool failed"), path)
			Expect(write(ctx, path)).To(HavePrefix("The tool failed"), path)
		}
		Expect(call(ctx, "files_grep", `{"pattern": "."}`)).To(Equal("Nothing matches."))
		Expect(ReadFile(outside, "secret")).To(Equal(Marker))
	})

	It("says when the sandbox is down, and leaves the other roots working", func(ctx context.Context) {
		server.Close()
		Expect(read(ctx, "a")).To(HaveSuffix("sandbox/a: the sandbox cannot be reached"))
		Expect(write(ctx, "workspace/a")).To(HavePrefix("Wrote"))
		Expect(call(ctx, "files_glob", `{"pattern": "workspace/*"}`)).To(Equal("workspace/a\n"))
		Expect(call(ctx, "files_glob", `{"pattern": "**"}`)).
			To(Equal("workspace/a\n[the search is incomplete: sandbox: the sandbox cannot be reached]"))
	})
})
