package harness_test

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/types"
	"go.uber.org/goleak"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/report"
)

func TestHarness(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(20 * time.Second)
	RunSpecs(t, "Harness")
}

var _ = BeforeEach(func() {
	before := goleak.IgnoreCurrent()
	DeferCleanup(func() {
		Eventually(func() error {
			return goleak.Find(before, goleak.IgnoreAnyFunction("github.com/onsi/ginkgo/v2/internal.(*Suite).runNode.func3"))
		}).Should(Succeed())
	})
})

// marker stands for a secret. It must show up nowhere.
const marker = "s3cr3t-m4rk3r"

var errMarker = errors.New("failed with " + marker)

// list collects values from several goroutines.
type list[T any] struct {
	mu    sync.Mutex
	items []T
}

func (l *list[T]) add(item T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.items = append(l.items, item)
}

func (l *list[T]) all() []T {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.items)
}

func (l *list[T]) last() T {
	all := l.all()
	return all[len(all)-1]
}

type streamFunc = func(context.Context, plugin.ModelRequest, func(plugin.Delta)) (plugin.Reply, error)

// rig is a harness under test, with a model that does what its prompt says and a sink that keeps the audit events.
type rig struct {
	*harness.Harness
	g        Gomega
	cleanup  func(func())
	options  harness.Options
	logs     *gbytes.Buffer
	stream   streamFunc
	requests list[plugin.ModelRequest]
	audited  list[plugin.AuditEvent]
	session  string
}

type testingT interface {
	TempDir() string
	Cleanup(func())
}

func newRig() *rig { return newRigFor(GinkgoT(), Default) }

func newRigFor(t testingT, g Gomega) *rig {
	r := &rig{g: g, cleanup: t.Cleanup, logs: gbytes.NewBuffer(), stream: obey}
	r.options = harness.Options{
		HomeDir: t.TempDir(), DataDir: t.TempDir(), ProjectDir: t.TempDir(),
		Settings: &config.Settings{Model: "test/any"},
		Logger:   slog.New(slog.NewTextHandler(r.logs, nil)),
		ModelProviders: []plugin.ModelProvider{{
			ID: "test", AnyModel: true, Models: []plugin.Model{{ID: "small", ContextWindow: 4000}},
			Stream: func(ctx context.Context, request plugin.ModelRequest, emit func(plugin.Delta)) (plugin.Reply, error) {
				r.requests.add(request)
				if err := wellFormed(request); err != nil {
					return plugin.Reply{}, &plugin.ModelError{Kind: plugin.ModelRejected, Message: err.Error()}
				}
				return r.stream(ctx, request, emit)
			},
		}},
	}
	return r
}

// obey calls a tool for each line "call TOOL JSON" of a prompt, and then replies with the results.
func obey(_ context.Context, request plugin.ModelRequest, emit func(plugin.Delta)) (plugin.Reply, error) {
	last := request.Messages[len(request.Messages)-1]
	reply := plugin.Reply{Usage: plugin.Usage{InputTokens: 10, OutputTokens: 5}}
	for line := range strings.Lines(last.Text) {
		if words := strings.SplitN(strings.TrimSpace(line), " ", 3); words[0] == "call" {
			reply.Calls = append(reply.Calls, plugin.ToolCall{Name: words[1], Input: json.RawMessage(strings.Join(words[2:], ""))})
		}
	}
	var results []string
	for _, result := range last.Results {
		results = append(results, result.Text)
	}
	if reply.Text = strings.Join(results, "|"); last.Role == plugin.RoleUser && reply.Calls == nil {
		reply.Text = "you said " + last.Text
	}
	for word := range strings.SplitAfterSeq(reply.Text, " ") {
		emit(plugin.Delta{Text: word})
	}
	return reply, nil
}

// wellFormed holds a request to what the contract promises a provider.
func wellFormed(request plugin.ModelRequest) error {
	messages, seen := request.Messages, map[string]bool{}
	if messages[0].Role != plugin.RoleUser || messages[len(messages)-1].Role == plugin.RoleAssistant {
		return errors.New("the conversation begins or ends wrongly")
	}
	for i, message := range messages {
		if strings.TrimSpace(message.Text) == "" && len(message.Calls)+len(message.Results) == 0 {
			return errors.New("an empty message")
		}
		if message.Role == plugin.RoleTool && len(messages[i-1].Calls) != len(message.Results) {
			return errors.New("stray results")
		}
		for j, call := range message.Calls {
			results := messages[i+1].Results
			if seen[call.ID] || !json.Valid(call.Input) || j >= len(results) || results[j].CallID != call.ID || results[j].Text == "" {
				return errors.New("a broken, repeated or unanswered call")
			}
			seen[call.ID] = true
		}
	}
	return nil
}

func (r *rig) with(plugins ...plugin.Plugin) *rig {
	r.options.Plugins = append(r.options.Plugins, plugins...)
	return r
}

func (r *rig) withTools(tools ...plugin.Tool) *rig {
	r.options.Tools = append(r.options.Tools, tools...)
	return r
}

func (r *rig) withAudit() *rig {
	return r.with(simple("recorder", func(reg *plugin.Registrar) error {
		return reg.AuditSink(func(_ context.Context, event plugin.AuditEvent) error {
			r.audited.add(event)
			return nil
		})
	}))
}

func (r *rig) withEntries(entries ...config.PluginEntry) *rig {
	r.options.Entries = entries
	return r
}

func (r *rig) withPermissions(permissions config.Permissions) *rig {
	r.options.Settings.Permissions = permissions
	return r
}

// start creates the harness, and a session unless the rig has one from an earlier start.
func (r *rig) start(ctx context.Context) *rig {
	h, err := harness.New(ctx, r.options)
	r.g.ExpectWithOffset(1, err).NotTo(HaveOccurred())
	r.Harness = h
	r.cleanup(func() { _ = h.Close(ctx) })
	if r.session == "" {
		r.session = r.newSession(ctx)
	}
	return r
}

func (r *rig) newSession(ctx context.Context) string {
	session, err := r.CreateSession(ctx, api.SessionSettings{})
	r.g.ExpectWithOffset(1, err).NotTo(HaveOccurred())
	return session.ID
}

func (r *rig) failToStart(ctx context.Context) *harness.StartError {
	_, err := harness.New(ctx, r.options)
	failed, ok := errors.AsType[*harness.StartError](err)
	r.g.ExpectWithOffset(1, ok).To(BeTrue(), "expected a StartError, got %v", err)
	return failed
}

func (r *rig) turn(ctx context.Context, text string) api.Turn {
	outcome, err := r.Run(ctx, r.session, api.TurnRequest{Text: text, Principal: "starter"})
	r.g.ExpectWithOffset(1, err).NotTo(HaveOccurred())
	return outcome
}

// attend starts an interactive turn in the background.
func (r *rig) attend(ctx context.Context, text string) <-chan api.Turn {
	done := make(chan api.Turn, 1)
	go func() {
		outcome, _ := r.Run(ctx, r.session, api.TurnRequest{Text: text, Interactive: true, Principal: "starter"})
		done <- outcome
	}()
	return done
}

func (r *rig) question() api.Interaction {
	r.g.EventuallyWithOffset(1, r.Interactions).ShouldNot(BeEmpty())
	return r.Interactions()[0]
}

// events returns the session's events up to the end of that many turns.
func (r *rig) events(ctx context.Context, turns int) (events []api.Event) {
	all, err := r.Events(ctx, r.session, "")
	r.g.ExpectWithOffset(1, err).NotTo(HaveOccurred())
	for event := range all {
		if events = append(events, event); event.Type == api.EventTurnEnded {
			if turns--; turns == 0 {
				break
			}
		}
	}
	return events
}

func (r *rig) logged() string { return string(r.logs.Contents()) }

func (r *rig) toolNames() (names []string) {
	for _, tool := range r.Context().Tools {
		names = append(names, tool.Name)
	}
	return names
}

func simple(id string, setup plugin.Setup) plugin.Plugin {
	return plugin.Define(id, "1.0.0", func(r *plugin.Registrar, _ plugin.NoConfig) error { return setup(r) })
}

func offering(id string, tools ...plugin.Tool) plugin.Plugin {
	return simple(id, func(r *plugin.Registrar) (err error) {
		for _, tool := range tools {
			err = errors.Join(err, r.Tool(tool))
		}
		return err
	})
}

type textInput struct {
	Text string `json:"text,omitempty"`
}

func (in textInput) Subject() string { return in.Text }

func echo(name string, options ...plugin.ToolOption) plugin.Tool {
	return plugin.Func(name, "Echo", func(_ context.Context, in textInput) (string, error) { return name + ":" + in.Text, nil }, options...)
}

// blocking returns a read-only tool that waits to be cancelled, and a channel that tells of each call.
func blocking(name string) (plugin.Tool, chan struct{}) {
	entered := make(chan struct{}, 1000)
	return plugin.Func(name, "Block", func(ctx context.Context, _ textInput) (string, error) {
		entered <- struct{}{}
		<-ctx.Done()
		return "", ctx.Err()
	}, plugin.ReadOnly), entered
}

func optional(id string) config.PluginEntry { return config.PluginEntry{ID: id, Required: new(false)} }

func write(dir, name, content string) {
	GinkgoHelper()
	path := filepath.Join(dir, name)
	Expect(os.MkdirAll(filepath.Dir(path), 0o700)).To(Succeed())
	Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
}

func skillText(name string) string {
	return "---\nname: " + name + "\ndescription: About " + name + "\n---\nBody of " + name + "\n"
}

func haveCode(code api.Code) types.GomegaMatcher { return HaveField("Code", code) }

func endWith(state api.TurnState, code api.Code) types.GomegaMatcher {
	return And(HaveField("State", state), HaveField("Error", haveCode(code)))
}

func inState(id string, state report.State) types.GomegaMatcher {
	return And(HaveField("ID", id), HaveField("State", state))
}

func failedIn(id string, phase report.Phase, reason report.Reason) types.GomegaMatcher {
	return And(inState(id, report.StateFailed), HaveField("Phase", phase), HaveField("Reason", reason))
}

func ofType(events []api.Event, kind api.EventType) []api.Event {
	return slices.DeleteFunc(slices.Clone(events), func(event api.Event) bool { return event.Type != kind })
}
