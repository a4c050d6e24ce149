package gitproxy_test

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/plugin/plugintest"
	"github.com/oharness/oharness-operator/internal/sandbox"
	"github.com/oharness/oharness-operator/plugins/internal/gitproxy"
	"github.com/oharness/oharness-operator/plugins/internal/sandboxlink"
	"github.com/oharness/oharness-operator/plugins/internal/shell"
	"github.com/oharness/oharness-operator/test/gitserver"
	"github.com/oharness/oharness-operator/test/testbed"
)

func TestGitProxy(t *testing.T) { testbed.RunSuite(t, "Git proxy") }

const commit = "git add -A && git -c user.name=a -c user.email=a@example.com commit -qm change"

var discard = slog.New(slog.DiscardHandler)

// swappable is a handler that a test replaces while it serves.
type swappable struct {
	atomic.Pointer[http.HandlerFunc]
}

func (s *swappable) set(handler http.HandlerFunc)                     { s.Store(&handler) }
func (s *swappable) ServeHTTP(w http.ResponseWriter, r *http.Request) { (*s.Load())(w, r) }

func callTool(ctx context.Context, running *plugintest.Running, name string, input map[string]any) string {
	GinkgoHelper()
	for _, tool := range running.CurrentTools() {
		if tool.Name == name {
			return testbed.Must(tool.Execute(ctx, plugin.Call{
				ID: rand.Text(), SessionKey: "session", Input: testbed.Must(json.Marshal(input)),
				Output: func(string) {},
			})).Text
		}
	}
	Fail("there is no tool " + name)
	return ""
}

var _ = Describe("Git in a sandbox", func() {
	var (
		repositories      *gitserver.Server
		upstream, box     *swappable
		host, credentials string
		config            string
		sandboxOptions    sandbox.Options
		running           *plugintest.Running
	)
	startHarness := func() {
		running = plugintest.Start(GinkgoT(), shell.Plugin(new(sandboxlink.Link)), config, plugin.Environment{})
	}
	run := func(ctx context.Context, line string) string {
		GinkgoHelper()
		return callTool(ctx, running, "shell", map[string]any{"command": line})
	}
	start := func(ctx context.Context, line string) (await func() string) {
		GinkgoHelper()
		started := callTool(ctx, running, "shell", map[string]any{"command": line, "background": true})
		id := regexp.MustCompile(`[0-9a-f]{16}`).FindString(started)
		return func() string { return callTool(ctx, running, "shell_output", map[string]any{"id": id, "wait": 60}) }
	}

	BeforeEach(func(ctx SpecContext) {
		repositories = &gitserver.Server{Dir: GinkgoT().TempDir(), Password: testbed.Marker}
		for _, name := range []string{"shop.git", "docs.git", "shop-secrets.git"} {
			Expect(repositories.Create(ctx, name, map[string]string{"README": "of " + name})).To(Succeed())
		}
		upstream, box = new(swappable), new(swappable)
		upstream.set(repositories.ServeHTTP)
		host = testbed.Serve(upstream)
		credentials = testbed.DirWith("token", "\ufeff"+testbed.Marker+"\r\n")
		tokenFile := filepath.Join(testbed.DirWith("token", "sandbox-token"), "token")
		sandboxOptions = sandbox.Options{Dir: GinkgoT().TempDir(), TokenFile: tokenFile, Log: discard}
		box.set(sandbox.NewServer(sandboxOptions).ServeHTTP)
		config = fmt.Sprintf(`{"url": %q, "tokenFile": %q, "git": [
			{"url": "%[3]s/shop.git", "credentialsDir": %[4]q, "push": true},
			{"url": "%[3]s/docs", "credentialsDir": %[4]q}]}`, testbed.Serve(box), tokenFile, host, credentials)
		startHarness()
	})

	It("clones, and pushes more than git buffers, without the credential", func(ctx SpecContext) {
		output := run(ctx, "export GIT_TRACE_CURL=$PWD/trace GIT_TRACE_REDACT=0 GIT_TRACE_CURL_NO_DATA=1; "+
			"git clone -q "+host+"/shop && cd shop && head -c 3000000 /dev/urandom >big && "+commit+
			" && git push -q && git clone -q "+host+"/shop.git ../again && cat ../trace .git/config && env | grep ^GIT")
		Expect(output).To(ContainSubstring("url = " + host + "/shop\n"))
		Expect(output).To(ContainSubstring("Transfer-Encoding: chunked"))
		Expect(output).NotTo(Or(ContainSubstring("Authorization"), ContainSubstring(testbed.Marker)))
		Expect(repositories.Git(ctx, "shop.git", "cat-file", "-s", "main:big")).To(Equal("3000000\n"))
		Expect(run(ctx, "cmp shop/big again/big && echo same")).To(ContainSubstring("same"))
	})

	It("keeps the image's own settings for git, but not its proxy", func(ctx SpecContext) {
		GinkgoT().Setenv("GIT_CONFIG_COUNT", "1")
		GinkgoT().Setenv("GIT_CONFIG_KEY_0", "user.name")
		GinkgoT().Setenv("GIT_CONFIG_VALUE_0", "Ada")
		proxy := testbed.Serve(http.NotFoundHandler())
		Expect(
			run(ctx, "no_proxy= NO_PROXY= http_proxy="+proxy+" git ls-remote "+host+"/docs && git config user.name"),
		).To(
			ContainSubstring("refs/heads/main\nAda"))
	})

	It("shows in git's output why it refuses", func(ctx SpecContext) {
		Expect(
			run(ctx, "git clone "+host+"/shop-secrets.git"),
		).To(ContainSubstring("remote: This repository is not listed"))
		Expect(run(ctx, "git clone "+host+"/docs.git && cd docs && git push origin main:new")).To(
			MatchRegexp("remote: The sandbox may not push .* push: true"))
		Expect(repositories.Git(ctx, "docs.git", "branch")).NotTo(ContainSubstring("new"))
	})

	It("reads the credential for each request, and asks for none", func(ctx SpecContext) {
		list := "git ls-remote " + host + "/shop"
		testbed.WriteFile(filepath.Join(credentials, "token"), "revoked")
		Expect(run(ctx, list)).To(MatchRegexp("remote: .* status 401.*secretRef"))
		testbed.WriteFile(filepath.Join(credentials, "token"), "")
		Expect(run(ctx, list)).To(ContainSubstring("needs the keys username and password, or token"))
		upstream.set((&gitserver.Server{Dir: repositories.Dir, Username: "ada", Password: "new"}).ServeHTTP)
		testbed.WriteFile(filepath.Join(credentials, "username"), "ada\n")
		testbed.WriteFile(filepath.Join(credentials, "password"), "new\n")
		Expect(run(ctx, list)).To(ContainSubstring("refs/heads/main"))
	})

	DescribeTable("fails a push that a rollout cuts, and has the next wait for the new harness", func(
		ctx SpecContext, size string,
	) {
		pushing := make(chan struct{})
		upstream.set(func(w http.ResponseWriter, r *http.Request) {
			isProbe := r.ContentLength == int64(len("0000"))
			if !strings.HasSuffix(r.URL.Path, "/git-receive-pack") || isProbe {
				repositories.ServeHTTP(w, r)
				return
			}
			upstream.set(repositories.ServeHTTP)
			close(pushing)
			<-ctx.Done()
		})
		await := start(ctx, "git clone -q "+host+"/shop && cd shop && git config core.compression 0 && "+
			"head -c "+size+" /dev/urandom >new && "+commit+
			" && { git push || { GIT_TRACE_CURL=$PWD/../trace "+
			"GIT_TRACE_CURL_NO_DATA=1 git push && echo pushed again; }; }")
		Eventually(ctx, pushing).Should(BeClosed())
		Expect(running.Stop()).To(Succeed())
		trace := filepath.Join(sandboxOptions.Dir, "sessions", "session", "trace")
		Eventually(ctx, trace).Should(BeARegularFile())
		Eventually(ctx, func() string { return testbed.ReadFile(trace) }).Should(ContainSubstring("GET /"))
		startHarness()
		Expect(await()).To(ContainSubstring("pushed again"))
		Expect(repositories.Git(ctx, "shop.git", "ls-tree", "main")).To(ContainSubstring("new"))
	},
		Entry("once it is sent", "10"),
		Entry("while it is being sent", "16000000"),
	)

	It("runs for an agent whose rules allow each command", func(ctx SpecContext) {
		Expect(running.Stop()).To(Succeed())
		options := testbed.OptionsWith(testbed.PluginEntry("shell", config))
		options.Settings.Permissions.Mode = ""
		options.Settings.Permissions.Allow = []string{"shell(git *)", "shell(cat *)"}
		agent := testbed.StartAgent(ctx, options)
		Expect(agent.Say(ctx, `/call shell {"command": "git clone `+host+`/shop && cat shop/README"}`)).To(
			ContainSubstring("of shop.git"))
		Expect(agent.Say(ctx, `/call shell {"command": "git status; echo more"}`)).To(
			ContainSubstring("needs a person's approval"))
	})

	It("fetches into the same clone after the sandbox has restarted", func(ctx SpecContext) {
		Expect(running.Stop()).To(Succeed())
		serving, stop := context.WithCancel(ctx)
		first := sandbox.NewServer(sandboxOptions)
		box.set(func(w http.ResponseWriter, r *http.Request) { first.ServeHTTP(dyingWriter{w, serving}, r) })
		startHarness()
		Expect(run(ctx, "git clone -q "+host+"/shop && cat shop/README")).To(ContainSubstring("of shop.git"))
		box.set(sandbox.NewServer(sandboxOptions).ServeHTTP)
		stop()
		Expect(run(ctx, "git -C shop pull")).To(ContainSubstring("Already up to date"))
	})
})

var _ = Describe("The proxy", func() {
	const refs = "/info/refs?service=git-upload-pack"
	ask := func(host, method, target string, header http.Header) *httptest.ResponseRecorder {
		proxy := gitproxy.New([]gitproxy.Repository{
			{URL: host + "/acme/shop.git", CredentialsDir: testbed.DirWith("token", testbed.Marker)},
		}, discard)
		defer proxy.Close()
		request := httptest.NewRequest(method, "/"+strings.Replace(host, "://", "/", 1)+target, nil)
		request.Header = header
		reply := httptest.NewRecorder()
		proxy.ServeHTTP(reply, request)
		return reply
	}

	It("passes on nothing but git's own requests for a listed repository", func() {
		var requests atomic.Int32
		host := testbed.Serve(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
		for _, request := range []string{
			"GET /acme/shop2" + refs, "GET /acme" + refs, "GET /acme/shop.git.git" + refs, "GET /acme/shop/x" + refs,
			"GET /acme/shop/../other" + refs, "GET /acme/shop/%2e%2e/other" + refs, "GET /acme//shop" + refs,
			"GET /acme%2fshop" + refs, "GET /acme/shop" + refs + "&service=git-receive-pack", "GET /acme/shop?" + refs,
			"GET /acme/shop/info/refs", "GET /acme/shop/HEAD", "POST /acme/shop" + refs,
			"GET /acme/shop/git-upload-pack",
			"GET /acme/shop/info/refs?service=git-receive-pack", "POST /acme/shop/git-receive-pack",
			"POST /acme/shop/git-receive-pack?/git-upload-pack", "POST /acme/shop.git/info/lfs/objects/batch",
		} {
			method, target, _ := strings.Cut(request, " ")
			Expect(ask(host, method, target, nil).Code).To(Equal(http.StatusForbidden), request)
		}
		Expect(requests.Load()).To(BeZero())
	})

	It("passes only the headers that git needs", func() {
		got := make(chan http.Header, 1)
		host := testbed.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			got <- r.Header
			w.Header().Set("Content-Type", "application/x-git-upload-pack-advertisement; a="+testbed.Marker)
			w.Header().Set("Set-Cookie", "session="+testbed.Marker)
		}))
		reply := ask(host, "GET", "/acme/shop"+refs, http.Header{
			"Git-Protocol": {"version=2"}, "User-Agent": {"git/2"}, "Cookie": {"a=b"}, "Authorization": {"Bearer own"},
		})
		Expect(reply.Header()).To(Equal(http.Header{"Content-Type": {"application/x-git-upload-pack-advertisement"}}))
		Expect(<-got).To(Equal(http.Header{
			"Git-Protocol": {"version=2"}, "User-Agent": {"git/2"}, "Accept-Encoding": {"gzip"},
			"Authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte("x-access-token:"+testbed.Marker))},
		}))
	})

	DescribeTable("words a failure itself, and follows no redirect", func(status int, advice string) {
		var requests atomic.Int32
		host := testbed.Serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			w.Header().Set("Location", "/"+testbed.Marker)
			http.Error(w, testbed.Marker, status)
		}))
		var reply bytes.Buffer
		Expect(ask(host, "GET", "/acme/shop"+refs, nil).Result().Write(&reply)).To(Succeed())
		Expect(reply.String()).To(And(ContainSubstring(advice), Not(ContainSubstring(testbed.Marker))))
		Expect(requests.Load()).To(BeEquivalentTo(1))
	},
		Entry(nil, http.StatusOK, "not git's smart HTTP"),
		Entry(nil, http.StatusFound, "Redirects are not followed"),
		Entry(nil, http.StatusUnauthorized, "secretRef"),
		Entry(nil, http.StatusInternalServerError, "Try again"),
	)

	It("names the fix for a certificate that it does not trust", func() {
		server := httptest.NewTLSServer(http.NotFoundHandler())
		defer server.Close()
		Expect(ask(server.URL, "GET", "/acme/shop"+refs, nil).Body.String()).To(ContainSubstring("spec.caBundleRef"))
	})

	It("refuses a URL that is no repository's, or is listed twice", func() {
		for _, url := range []string{
			"", "git@example.com:a/b", "ssh://example.com/a", "https://example.com", "https://u:p@example.com/a",
			"https://example.com/a?b", "https://example.com/a/../b", "https://example.com//a",
			"https://example.com/shop/",
		} {
			listed := []gitproxy.Repository{{URL: "https://example.com/shop.git"}, {URL: url}}
			Expect(gitproxy.Validate(listed)).To(MatchError(ContainSubstring("git[1].url")), url)
		}
	})
})

// dyingWriter closes a hijacked connection when its context ends, as the end of a process would.
type dyingWriter struct {
	http.ResponseWriter

	life context.Context //nolint:containedctx // It stands for the process.
}

func (w dyingWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w dyingWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffered, err := http.NewResponseController(w.ResponseWriter).Hijack()
	context.AfterFunc(w.life, func() { _ = conn.Close() })
	return conn, buffered, err
}
