package durable_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/client"
	"github.com/oharness/oharness-operator/test/binary"
	"github.com/oharness/oharness-operator/test/fakemodel"
	. "github.com/oharness/oharness-operator/test/testbed"
)

// agent is one home and volume, which one process after another serves. The spec's goroutine starts and stops them,
// and uses the embedded client. Any other goroutine goes through [retry].
type agent struct {
	*outside
	*client.Client
	home    string
	process *binary.Server

	mu sync.Mutex
	// serving is closed while a process serves.
	serving chan struct{}
}

// startAgent serves an agent whose model "small" has to compact its conversation every few calls.
func startAgent(reach pointFunc) *agent {
	GinkgoHelper()
	o := &outside{reach: reach, runs: map[string]int{}}
	provider := fmt.Sprintf(`{"baseURL": %q, "models": [{"id": "large"}, {"id": "small", "contextWindow": 2400}]}`,
		Serve(fakemodel.CallsOnly(o.serveModel)))
	a := &agent{outside: o, serving: make(chan struct{}), home: DirWith(
		"config.json", `{"model": "openai/large", "permissions": {"mode": "auto", "ask": ["relay_publish"]}}`,
		"plugins.json", fmt.Sprintf(`{"runtimePlugins": [
			{"id": "model-openai", "config": %s}, {"id": "model-anthropic", "config": %[1]s},
			{"id": "relay", "module": %q, "config": {"url": %q}}]}`,
			provider, relay, Serve(http.HandlerFunc(o.serveTool))),
	)}
	a.start()
	DeferCleanup(func() {
		a.process.Kill()
		GinkgoWriter.Print(a.process.Log())
		Expect(o.model.Refusals()).To(BeEmpty())
	})
	return a
}

// start runs the next process. No spec outlasts its drain timeout, so one that exits has not waited for that.
func (a *agent) start() {
	GinkgoHelper()
	a.process = Must(binary.Harness(context.Background(), oharness, a.home, "--drain-timeout=24h"))
	a.mu.Lock()
	defer a.mu.Unlock()
	a.Client = &client.Client{URL: a.process.API}
	close(a.serving)
}

func (a *agent) markDown() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.serving = make(chan struct{})
}

func (a *agent) kill() {
	GinkgoHelper()
	a.markDown()
	a.process.Kill()
	Expect(a.process.ExitCode()).To(Equal(-1), "the harness had exited by itself")
}

func (a *agent) terminate() {
	GinkgoHelper()
	a.markDown()
	Expect(a.process.Process.Signal(syscall.SIGTERM)).To(Succeed())
}

func (a *agent) expectCleanExit() {
	GinkgoHelper()
	Eventually(a.process.Exited()).Should(BeClosed())
	Expect(a.process.ExitCode()).To(BeZero())
}

// awaitClient returns a client once a process serves.
func (a *agent) awaitClient(ctx context.Context) (*client.Client, error) {
	a.mu.Lock()
	serving := a.serving
	a.mu.Unlock()
	select {
	case <-serving:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.Client, nil
}

// retry repeats a request, in one process after another, until the harness has replied to it.
func retry[T any](ctx context.Context, a *agent, request func(*client.Client) (T, error)) (reply T, err error) {
	for {
		c, err := a.awaitClient(ctx)
		if err != nil {
			return reply, err
		}
		reply, err = request(c)
		_, refused := errors.AsType[*api.Error](err)
		if err == nil || refused || ctx.Err() != nil {
			return reply, err
		}
	}
}

// submit puts a turn, and its session if that is new.
func (a *agent) submit(ctx context.Context, sessionID, turnID string, lines ...string) api.Turn {
	GinkgoHelper()
	Must(a.EnsureSession(ctx, sessionID, api.SessionSettings{}))
	return Must(a.Submit(ctx, sessionID, turnID, script(lines...)))
}

// awaitQuestion returns the question on which a turn waits, which is the agent's only one.
func (a *agent) awaitQuestion(ctx context.Context, sessionID, turnID string) api.Interaction {
	GinkgoHelper()
	Expect(a.WaitTurn(ctx, sessionID, turnID)).To(haveState(api.TurnWaiting))
	questions := Must(a.Interactions(ctx))
	Expect(questions).To(HaveLen(1))
	return questions[0]
}

func (a *agent) expectReply(ctx context.Context, sessionID, turnID, text string) {
	GinkgoHelper()
	Expect(a.WaitTurn(ctx, sessionID, turnID)).To(And(haveState(api.TurnCompleted), HaveField("Text", text)))
}

func (a *agent) events(ctx context.Context, sessionID string) (events []api.Event) {
	GinkgoHelper()
	for cursor := ""; ; {
		page := Must(a.History(ctx, sessionID, cursor))
		events = append(events, page.Items...)
		cursor = page.Next
		if cursor == "" {
			return events
		}
	}
}
