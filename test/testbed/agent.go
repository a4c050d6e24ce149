package testbed

import (
	"context"
	"encoding/json"
	"log/slog"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/plugins"
)

// PluginEntry lists a plugin with its config, which is JSON or empty.
func PluginEntry(id, settings string) config.PluginEntry {
	if settings == "" {
		return config.PluginEntry{ID: id}
	}
	return config.PluginEntry{ID: id, Config: json.RawMessage(settings)}
}

// OptionsWith returns options that have the entries and the demo model, and allow every call.
func OptionsWith(entries ...config.PluginEntry) harness.Options {
	return harness.Options{
		DataDir:  ginkgo.GinkgoT().TempDir(),
		Logger:   slog.New(slog.NewTextHandler(ginkgo.GinkgoWriter, nil)),
		Settings: &config.Settings{Model: "demo/scripted", Permissions: config.Permissions{Mode: config.ModeAuto}},
		Entries:  append(entries, PluginEntry("demo-model", "")),
	}
}

// Agent is a harness with the built-ins, and one session of it.
type Agent struct {
	*harness.Harness
	SessionID string
}

// StartAgent creates a harness and a session.
func StartAgent(ctx context.Context, options harness.Options, adjust ...plugins.Option) Agent {
	ginkgo.GinkgoHelper()
	h := Must(plugins.New(ctx, options, adjust...))
	ginkgo.DeferCleanup(h.Close)
	return Agent{Harness: h, SessionID: Must(h.CreateSession(ctx, api.SessionSettings{})).ID}
}

// RunTurn runs an unattended turn, which may fail.
func (a Agent) RunTurn(ctx context.Context, text string) api.Turn {
	ginkgo.GinkgoHelper()
	return Must(a.Run(ctx, a.SessionID, api.TurnRequest{Text: text}))
}

// Say runs an unattended turn that has to succeed, and returns the reply.
func (a Agent) Say(ctx context.Context, text string) string {
	ginkgo.GinkgoHelper()
	turn := a.RunTurn(ctx, text)
	gomega.Expect(turn.Error).NotTo(gomega.HaveOccurred())
	return turn.Text
}

// RunUntilQuestion starts the session's first turn as an interactive one. It returns the turn's first question, and a
// channel that gets the turn when it has ended.
func (a Agent) RunUntilQuestion(ctx context.Context, text string) (api.Interaction, <-chan api.Turn) {
	ginkgo.GinkgoHelper()
	ended := make(chan api.Turn, 1)
	events := Must(a.Events(ctx, a.SessionID, ""))
	go func() {
		turn, _ := a.Run(ctx, a.SessionID, api.TurnRequest{Text: text, Interactive: true})
		ended <- turn
	}()
	for event := range events {
		if event.Type == api.EventInteractionOpened {
			return *event.Interaction, ended
		}
		if event.Type == api.EventTurnEnded {
			break
		}
	}
	ginkgo.Fail("no question was asked")
	return api.Interaction{}, nil
}

// AnswerWith answers a question with an action that has to be accepted.
func (a Agent) AnswerWith(ctx context.Context, question api.Interaction, action api.Action) api.Interaction {
	ginkgo.GinkgoHelper()
	return Must(a.Answer(ctx, question.ID, api.Answer{Action: action}))
}

// ToolNames returns the names of a plugin's tools.
func (a Agent) ToolNames(pluginID string) []string {
	var names []string
	for _, tool := range a.Context().Tools {
		if tool.Plugin == pluginID {
			names = append(names, tool.Name)
		}
	}
	return names
}
