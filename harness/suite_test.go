package harness_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	"go.uber.org/goleak"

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
	ginkgoNode := goleak.IgnoreAnyFunction("github.com/onsi/ginkgo/v2/internal.(*Suite).runNode.func3")
	DeferCleanup(func() {
		Eventually(func() error { return goleak.Find(before, ginkgoNode) }).Should(Succeed())
	})
})

// secret must not appear in any log, status or error.
const secret = "s3cr3t-m4rk3r"

var errWithSecret = errors.New("failed with " + secret)

// syncList collects values from several goroutines.
type syncList[T any] struct {
	mu    sync.Mutex
	items []T
}

func (l *syncList[T]) add(item T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.items = append(l.items, item)
}

func (l *syncList[T]) all() []T {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.items)
}

func (l *syncList[T]) last() T {
	all := l.all()
	return all[len(all)-1]
}

func newPlugin(id string, setup plugin.Setup) plugin.Plugin {
	return plugin.Define(id, "1.0.0", func(r *plugin.Registrar, _ plugin.NoConfig) error { return setup(r) })
}

func toolPlugin(id string, tools ...plugin.Tool) plugin.Plugin {
	return newPlugin(id, func(r *plugin.Registrar) (err error) {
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
	run := func(_ context.Context, in textInput) (string, error) { return name + ":" + in.Text, nil }
	return plugin.Func(name, "Echo", run, options...)
}

// blockingTool returns a read-only tool that waits to be cancelled, and a channel that tells of each call.
func blockingTool(name string) (plugin.Tool, chan struct{}) {
	entered := make(chan struct{}, 1000)
	return plugin.Func(name, "Block", func(ctx context.Context, _ textInput) (string, error) {
		entered <- struct{}{}
		<-ctx.Done()
		return "", ctx.Err()
	}, plugin.ReadOnly), entered
}

func optional(id string) config.PluginEntry { return config.PluginEntry{ID: id, Required: new(false)} }

func writeFile(dir, name, content string) {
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
