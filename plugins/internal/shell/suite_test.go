package shell_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/test/binary"
	. "github.com/oharness/oharness-operator/test/testbed"
)

func TestShell(t *testing.T) { RunSuite(t, "Shell") }

// oharness is the path of the built command.
var oharness string

var _ = BeforeSuite(func(ctx context.Context) { oharness = Must(binary.Build(ctx, "cmd/oharness", openDir())) })

// openDir returns a temporary directory that any user may write.
func openDir() string {
	dir := GinkgoT().TempDir()
	Expect(os.Chmod(dir, 0o777)).To(Succeed())
	return dir
}

// box is the real server behind an address that outlasts it, as a Service does.
type box struct {
	dir, tokenFile, url string
	path                string
	server              *binary.Server

	mu      sync.Mutex
	backend string
	conns   []net.Conn
}

func startBox() *box {
	b := &box{dir: openDir(), tokenFile: filepath.Join(openDir(), "token"), path: os.Getenv("PATH")}
	Expect(os.WriteFile(b.tokenFile, []byte("token\n"), 0o644)).To(Succeed())
	listener := Must(new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0"))
	DeferCleanup(listener.Close)
	DeferCleanup(b.cut)
	b.url = "http://" + listener.Addr().String()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go b.forward(conn)
		}
	}()
	b.start()
	DeferCleanup(b.stop)
	return b
}

// start runs the server without privileges, as a pod does.
func (b *box) start() {
	args := []string{oharness, "sandbox", "--listen=127.0.0.1:0", "--dir", b.dir, "--token-file", b.tokenFile}
	if setpriv, err := exec.LookPath("setpriv"); err == nil && os.Getuid() == 0 {
		args = append([]string{setpriv, "--reuid=65534", "--regid=65534", "--clear-groups"}, args...)
	}
	b.server = Must(binary.Serve(context.Background(), []string{"PATH=" + b.path}, args[0], args[1:]...))
	b.mu.Lock()
	defer b.mu.Unlock()
	b.backend = strings.TrimPrefix(b.server.API, "http://")
}

func (b *box) stop() {
	b.mu.Lock()
	b.backend = ""
	b.mu.Unlock()
	_ = b.server.Process.Signal(os.Interrupt)
	<-b.server.Exited()
}

func (b *box) forward(front net.Conn) {
	defer front.Close()
	b.mu.Lock()
	b.conns = append(b.conns, front)
	backend := b.backend
	b.mu.Unlock()
	if backend == "" {
		return
	}
	back, err := new(net.Dialer).DialContext(context.Background(), "tcp", backend)
	if err != nil {
		return
	}
	go func() {
		defer back.Close()
		_, _ = io.Copy(back, front)
	}()
	_, _ = io.Copy(front, back)
}

// cut breaks all connections.
func (b *box) cut() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, conn := range b.conns {
		_ = conn.Close()
	}
	b.conns = nil
}

func (b *box) options() harness.Options {
	return OptionsWith(PluginEntry("shell", fmt.Sprintf(`{"url": %q, "tokenFile": %q}`, b.url, b.tokenFile)))
}

type input = map[string]any

func callOf(tool string, in input) string {
	return "/call " + tool + " " + string(Must(json.Marshal(in)))
}

func run(ctx context.Context, a Agent, line string) string {
	GinkgoHelper()
	return a.Say(ctx, callOf("shell", input{"command": line}))
}

func folderOf(ctx context.Context, a Agent) string { return strings.TrimSpace(run(ctx, a, "pwd")) }

// begin starts a command in a session's next turn. It returns its first live output, and a wait for its result.
func begin(ctx context.Context, a Agent, line string) (live api.Event, result func() string) {
	GinkgoHelper()
	events := Must(a.Events(ctx, a.SessionID, ""))
	Must(a.Submit(ctx, a.SessionID, "begun", api.TurnRequest{Text: callOf("shell", input{"command": line})}))
	for live = range events {
		if live.TurnID == "begun" && (live.Type == api.EventToolOutput || live.Type == api.EventTurnEnded) {
			break
		}
	}
	Expect(live.Type).To(Equal(api.EventToolOutput))
	return live, func() string { return Must(a.WaitTurn(ctx, a.SessionID, "begun")).Text }
}

func idIn(text string) string {
	GinkgoHelper()
	id := regexp.MustCompile(`\b[0-9a-f]{16}\b`).FindString(text)
	Expect(id).NotTo(BeEmpty(), text)
	return id
}

// exists also counts a process that has ended and was not reaped.
func exists(pid string) bool {
	_, err := os.Stat("/proc/" + pid)
	return err == nil
}
