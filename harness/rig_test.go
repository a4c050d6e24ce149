package harness_test

import (
	"context"
	"errors"
	"log/slog"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin"
)

type emitFunc = func(plugin.Delta)

type streamFunc = func(context.Context, plugin.ModelRequest, emitFunc) (plugin.Reply, error)

// rig is a harness under test, with a model that does what its prompt says and a sink that keeps the audit events.
type rig struct {
	*harness.Harness
	g        Gomega
	cleanup  func(func())
	options  harness.Options
	logs     *gbytes.Buffer
	stream   streamFunc
	requests syncList[plugin.ModelRequest]
	audited  syncList[plugin.AuditEvent]
	session  string
}

type testingT interface {
	TempDir() string
	Cleanup(func())
}

func newRig() *rig { return newRigFor(GinkgoT(), Default) }

func newRigFor(t testingT, g Gomega) *rig {
	r := &rig{g: g, cleanup: t.Cleanup, logs: gbytes.NewBuffer(), stream: scriptedModel}
	r.options = harness.Options{
		HomeDir: t.TempDir(), DataDir: t.TempDir(), ProjectDir: t.TempDir(),
		Settings: &config.Settings{Model: "test/any"},
		Logger:   slog.New(slog.NewTextHandler(r.logs, nil)),
		ModelProviders: []plugin.ModelProvider{{
			ID: "test", AnyModel: true, Models: []plugin.Model{{ID: "small", ContextWindow: 4000}},
			Stream: r.recordAndStream,
		}},
	}
	return r
}

func (r *rig) recordAndStream(ctx context.Context, request plugin.ModelRequest, emit emitFunc) (plugin.Reply, error) {
	r.requests.add(request)
	if err := validateRequest(request); err != nil {
		return plugin.Reply{}, &plugin.ModelError{Kind: plugin.ModelRejected, Message: err.Error()}
	}
	return r.stream(ctx, request, emit)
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
	return r.with(newPlugin("recorder", func(reg *plugin.Registrar) error {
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

// startTurn starts an interactive turn in the background.
func (r *rig) startTurn(ctx context.Context, text string) <-chan api.Turn {
	done := make(chan api.Turn, 1)
	go func() {
		outcome, _ := r.Run(ctx, r.session, api.TurnRequest{Text: text, Interactive: true, Principal: "starter"})
		done <- outcome
	}()
	return done
}

func (r *rig) awaitInteraction() api.Interaction {
	r.g.EventuallyWithOffset(1, r.Interactions).ShouldNot(BeEmpty())
	return r.Interactions()[0]
}

// events returns the session's events up to the end of that many turns.
func (r *rig) events(ctx context.Context, turns int) (events []api.Event) {
	all, err := r.Events(ctx, r.session, "")
	r.g.ExpectWithOffset(1, err).NotTo(HaveOccurred())
	for event := range all {
		events = append(events, event)
		if event.Type == api.EventTurnEnded {
			turns--
		}
		if turns == 0 {
			break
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
