package module

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"os"
	"slices"
	"sync/atomic"

	"github.com/oharness/oharness-operator/harness/internal/subject"
	"github.com/oharness/oharness-operator/harness/plugin"
)

// Serve serves a plugin on standard input and output, and returns when the host has gone. Whatever else the program
// prints from then on goes to standard error, and so to the harness's log.
func Serve(p plugin.Plugin) {
	s := &server{plugin: p, opened: make(chan struct{})}
	s.log = slog.New(slog.NewJSONHandler(os.Stderr, nil))
	s.lifetime, s.endLifetime = context.WithCancel(context.Background())
	defer s.endLifetime()
	out := os.Stdout
	os.Stdout = os.Stderr
	methods := s.contributionMethods()
	maps.Copy(methods, s.lifecycleMethods())
	s.open(os.Stdin, out, methods)
	close(s.opened)
	<-s.conn.DisconnectNotify()
}

type server struct {
	peer
	plugin      plugin.Plugin
	lifetime    context.Context //nolint:containedctx // It is the plugin's lifetime, not a call's.
	endLifetime context.CancelFunc
	opened      chan struct{}

	// The host asks for each step after it has the answer to the one before.
	setup         atomic.Pointer[plugin.Setup]
	contributions atomic.Pointer[plugin.Contributions]
	// connections holds, by request, the question that a tool has asked.
	connections syncMap[uint64, plugin.Connection]
}

func (s *server) lifecycleMethods() map[string]method {
	return map[string]method{
		methodInitialize: typedMethod(func(context.Context, uint64, versionParams) (identity, error) {
			<-s.opened
			return identity{versionParams{protocolVersion}, s.plugin.ID, s.plugin.Version, s.plugin.APIVersion}, nil
		}),
		methodConfigure: typedMethod(func(_ context.Context, _ uint64, params configuration) (none, error) {
			setup, err := s.plugin.Configure(params.Config, s.log)
			s.setup.Store(&setup)
			return none{}, err
		}),
		methodSetup: typedMethod(func(_ context.Context, _ uint64, env environment) (manifest, error) {
			contributions, err := s.setup.Load().Run(s.lifetime, plugin.Environment{
				Logger: s.log, HomeDir: env.HomeDir, DataDir: env.DataDir, ProjectDir: env.ProjectDir,
				Optional: env.Optional, PublicURL: env.PublicURL,
			})
			contributions.Tools = contributions.CurrentTools()
			s.contributions.Store(&contributions)
			go s.disconnectOnExit(contributions.Exited)
			m := manifestOf(contributions)
			s.dropUnknownHooks(m.Hooks, env.Hooks)
			return m, errors.Join(err, refuseSubjectParts(contributions.Tools))
		}),
		methodStart: typedMethod(func(context.Context, uint64, json.RawMessage) (none, error) {
			for _, start := range s.contributions.Load().Starts {
				if err := start(s.lifetime); err != nil {
					return none{}, err
				}
			}
			return none{}, nil
		}),
		methodStop: typedMethod(func(context.Context, uint64, json.RawMessage) (none, error) {
			s.endLifetime()
			return none{}, nil
		}),
		methodDispose: typedMethod(func(ctx context.Context, _ uint64, _ json.RawMessage) (_ none, err error) {
			s.endLifetime()
			ctx, cancel := context.WithTimeout(ctx, handshakeTimeout-2*exitGrace)
			defer cancel()
			for _, dispose := range slices.Backward(s.contributions.Load().Disposes) {
				_, disposeErr := withRecover(s.log, func() (any, error) { return none{}, dispose(ctx) })
				err = errors.Join(err, disposeErr)
			}
			return none{}, err
		}),
	}
}

// refuseSubjectParts fails the setup, since the host would match its rules against the whole subject and allow more.
func refuseSubjectParts(tools []plugin.Tool) error {
	if slices.ContainsFunc(tools, func(tool plugin.Tool) bool { return tool.SubjectParts != nil }) {
		return errors.New("a module's tool cannot have SubjectParts")
	}
	return nil
}

// dropUnknownHooks lets the rest of a plugin work in an older host, which would refuse all of it.
func (s *server) dropUnknownHooks(lists [][]string, known []string) {
	known = append(known, hookSessionStart, hookTurnStart, hookBeforeTool, hookAfterTool, hookTurnEnd)
	for i := range lists {
		lists[i] = slices.DeleteFunc(lists[i], func(name string) bool {
			isUnknown := !slices.Contains(known, name)
			if isUnknown {
				s.log.Warn("this harness is too old for a hook, which will not be called", "hook", name)
			}
			return isUnknown
		})
	}
}

// disconnectOnExit ends the connection when the plugin exits, which is how the host learns of it.
func (s *server) disconnectOnExit(exited <-chan struct{}) {
	select {
	case <-exited:
		_ = s.conn.Close()
	case <-s.lifetime.Done():
	}
}

func manifestOf(contributions plugin.Contributions) manifest {
	m := manifest{
		Skills:         contributions.Skills,
		ModelProviders: contributions.ModelProviders,
		AuditSinks:     len(contributions.AuditSinks),
		SpanSinks:      len(contributions.SpanSinks),
		PromptSources:  len(contributions.PromptSources),
	}
	for _, tool := range contributions.Tools {
		m.Tools = append(m.Tools, toolEntry{tool, subject.Exists(tool.Subject)})
	}
	for _, auth := range contributions.AuthProviders {
		m.AuthProviders = append(m.AuthProviders, auth.Provider)
	}
	for _, page := range contributions.Pages {
		m.Pages = append(m.Pages, pageEntry{page, page.Act != nil})
	}
	for _, h := range contributions.Hooks {
		var names []string
		for name, set := range map[string]bool{
			hookSessionStart:  h.SessionStart != nil,
			hookTurnStart:     h.TurnStart != nil,
			hookBeforeTool:    h.BeforeTool != nil,
			hookAfterTool:     h.AfterTool != nil,
			hookTurnEnd:       h.TurnEnd != nil,
			hookQuestionOpen:  h.QuestionOpen != nil,
			hookSessionDelete: h.SessionDelete != nil,
			hookSkillLoad:     h.SkillLoad != nil,
		} {
			if set {
				names = append(names, name)
			}
		}
		m.Hooks = append(m.Hooks, names)
	}
	return m
}
