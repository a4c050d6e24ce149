package sandbox

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("A command", func() {
	const patience = 30 * time.Second
	var (
		server *Server
		front  *httptest.Server
		client *Client
		// intercept, if it is set, answers the next request.
		intercept atomic.Pointer[http.HandlerFunc]
	)
	start := func() *Server {
		s := NewServer(Options{Dir: GinkgoT().TempDir(), Log: slog.New(slog.DiscardHandler)})
		DeferCleanup(s.commands.close)
		return s
	}
	run := func(ctx context.Context, id, line string) (Status, error) {
		return client.Run(ctx, Command{Session: "s", ID: id, Line: line}, nil)
	}
	breakNext := func(before http.HandlerFunc) {
		intercept.Store(new(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			before(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		})))
	}
	runs := func() ([]byte, error) { return os.ReadFile(filepath.Join(server.Dir, "sessions", "s", "runs")) }

	BeforeEach(func(ctx context.Context) {
		server = start()
		intercept.Store(nil)
		front = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if handler := intercept.Swap(nil); handler != nil {
				(*handler)(w, r)
				return
			}
			server.ServeHTTP(w, r)
		}))
		DeferCleanup(front.Close)
		client = NewClient(front.URL, "")
		Expect(run(ctx, "first", ": > runs")).To(HaveField("State", Exited))
	})

	It("runs once if its request or its reply is lost, or it is sent again", func(ctx context.Context) {
		breakNext(func(http.ResponseWriter, *http.Request) {})
		Expect(run(ctx, "a", "echo a >> runs; echo a")).To(HaveField("Output", "a\n"))
		breakNext(server.ServeHTTP)
		Expect(run(ctx, "b", "echo b >> runs; echo b")).To(HaveField("Output", "b\n"))
		Expect(run(ctx, "b", "echo b >> runs; echo b")).To(HaveField("Output", "b\n"))
		Expect(runs()).To(BeEquivalentTo("a\nb\n"))
	})

	It("is not sent to a new server if the old one may have had it", func(ctx context.Context) {
		old, next := server, start()
		breakNext(func(w http.ResponseWriter, r *http.Request) {
			old.ServeHTTP(w, r)
			intercept.Store(new(http.HandlerFunc(next.ServeHTTP)))
		})
		Expect(run(ctx, "a", "echo a >> runs")).Error().To(MatchError(ErrOutcomeUnknown))
		Expect(runs()).To(BeEquivalentTo("a\n"))
		Expect(filepath.Join(next.Dir, "sessions")).NotTo(BeADirectory())
	})

	It("is not started again when its record was dropped, and such records are bounded", func(ctx context.Context) {
		Expect(client.Run(ctx, Command{Session: "s", ID: "kept", Line: "echo kept", Background: true}, nil)).Error().
			NotTo(HaveOccurred())
		breakNext(func(w http.ResponseWriter, r *http.Request) {
			server.ServeHTTP(w, r)
			for i := range 2 * maxRecords {
				server.commands.forestall(commandKey{"s", fmt.Sprint(i)})
			}
		})
		Expect(run(ctx, "a", "echo a >> runs")).Error().To(MatchError(ErrOutcomeUnknown))
		Expect(runs()).To(BeEquivalentTo("a\n"))
		Expect(client.Status(ctx, "s", "kept", 0, patience)).To(HaveField("Output", "kept\n"))
		Expect(server.commands.byKey).To(HaveLen(maxRecords + 1))
	})

	It("never starts once it has been cancelled", func(ctx context.Context) {
		cancelled, cancel := context.WithCancel(ctx)
		cancel()
		Expect(run(cancelled, "a", "echo a >> runs")).Error().To(MatchError(context.Canceled))
		Expect(run(ctx, "a", "echo a >> runs")).To(HaveField("State", Killed))
		Expect(runs()).To(BeEmpty())
	})

	It("is known not to have run if the server was never reached", func(ctx context.Context) {
		front.Close()
		client.Close()
		client.patience = time.Millisecond
		Expect(run(ctx, "a", "true")).Error().To(And(MatchError(ErrNothingRan), MatchError(ErrUnreachable)))
	})

	It("has an unknown outcome if the server goes away or talks nonsense", func(ctx context.Context) {
		client.patience = time.Nanosecond
		intercept.Store(new(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, `{"live": "seen"}`+"\n"+strings.Repeat("x", 2*maxFrame))
		})))
		status, err := run(ctx, "a", "true")
		Expect(err).To(MatchError(ErrOutcomeUnknown))
		Expect(status.Output).To(Equal("seen"))
	})

	It("is killed if it is in the foreground and its client stays away", func(ctx context.Context) {
		server.commands.abandonTimeout = time.Millisecond
		body := fmt.Sprintf(`{"boot": %q, "line": "sleep 600"}`, server.commands.boot)
		response, err := client.do(ctx, http.MethodPut, commandPath("s", "a"), nil, strings.NewReader(body))
		Expect(err).NotTo(HaveOccurred())
		Expect(response.Body.Close()).To(Succeed())
		Expect(client.Status(ctx, "s", "a", 0, patience)).To(HaveField("State", Abandoned))
	})

	Describe("that runs out of memory", func() {
		// cgroup lays out files as the kernel does, and returns their folder.
		cgroup := func(folder, membership string, files map[string]string) string {
			root := GinkgoT().TempDir()
			dir := filepath.Join(root, folder)
			Expect(os.MkdirAll(dir, 0o700)).To(Succeed())
			for name, content := range files {
				Expect(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)).To(Succeed())
			}
			server.memory = findMemory(root, membership)
			return dir
		}

		DescribeTable("is told of the kernel's kill", func(ctx context.Context, folder, membership, file string) {
			dir := cgroup(folder, membership, map[string]string{file: "oom_kill_disable 0\noom_kill 1\n"})
			Expect(run(ctx, "a", "exit 137")).To(HaveField("OutOfMemory", false))
			Expect(run(ctx, "b", "echo oom_kill 2 > "+filepath.Join(dir, file))).To(HaveField("OutOfMemory", true))
		},
			Entry("in cgroup v1", "memory", "5:cpu:/pod\n4:memory:/pod\n0::/\n", "memory.oom_control"),
			Entry("in cgroup v2", "", "0::/\n", "memory.events"),
			Entry("outside a container", "user", "0::/user\n", "memory.events"),
		)

		It("loses its largest process before the kernel would kill the whole container", func(ctx context.Context) {
			if runtime.GOOS != "linux" {
				Skip("only Linux has cgroups")
			}
			dir := cgroup("", "0::/\n", map[string]string{
				"memory.events": "oom_kill 0\n", "memory.oom.group": "1\n", "memory.max": "1000000000\n",
				"memory.stat": "anon 1000\nfile 990000000\n",
			})
			Expect(server.memory.killsAll()).To(BeTrue())
			Expect(server.memory.isNearlyFull()).To(BeFalse())
			go server.guardMemory(ctx)
			// dd holds its block while it waits for the reader, which then reports the cgroup as full.
			line := `{ dd if=/dev/zero bs=32M count=1; echo "dd $?" >&2; touch killed; } |
				{ head -c 1 >/dev/null; echo anon 950000000 > ` + dir + `/memory.stat
				until test -e killed; do sleep 0.01; done; }`
			Expect(run(ctx, "a", line)).To(And(HaveField("OutOfMemory", true), HaveField("ExitCode", 0),
				HaveField("Output", HaveSuffix("dd 137\n"))))
		})
	})
})

var _ = DescribeTable("Output is kept alike however it is written", func(piece int) {
	whole := strings.Repeat("0123456789", 10_000)
	var o output
	for rest := whole; rest != ""; rest = rest[min(piece, len(rest)):] {
		o.write([]byte(rest[:min(piece, len(rest))]))
	}
	tail := whole[len(whole)-outputTail:]
	for from, wanted := range map[int64]string{
		0:       whole[:outputHead] + "\n[69280 bytes left out]\n" + tail,
		80_000:  "\n[1568 bytes left out]\n" + tail,
		99_997:  "789",
		200_000: "",
	} {
		text, next := o.since(from, true)
		Expect(text).To(Equal(wanted))
		Expect(next).To(BeEquivalentTo(len(whole)))
	}
}, Entry(nil, 7), Entry(nil, outputHead), Entry(nil, outputTail+1), Entry(nil, 100_000))
