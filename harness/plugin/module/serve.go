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

	"github.com/oharness/oharness-operator/harness/plugin"
)

// Serve speaks for a plugin on standard input and output, and returns when the host has gone. Whatever else the program
// prints from then on goes to standard error, and so to the harness's log.
func Serve(p plugin.Plugin) {
	s := &server{plugin: p, opened: make(chan struct{})}
	s.log = slog.New(slog.NewJSONHandler(os.Stderr, nil))
	s.life, s.end = context.WithCancel(context.Background())
	defer s.end()
	out := os.Stdout
	os.Stdout = os.Stderr
	methods := s.contributions()
	maps.Copy(methods, s.lifecycle())
	s.open(os.Stdin, out, methods)
	close(s.opened)
	<-s.conn.DisconnectNotify()
}

type server struct {
	peer
	plugin plugin.Plugin
	life   context.Context //nolint:containedctx // It is the plugin's lifetime, not a call's.
	end    context.CancelFunc
	opened chan struct{}

	// The host asks for each step after it has the answer to the one before.
	setup atomic.Pointer[plugin.Setup]
	made  atomic.Pointer[plugin.Contributions]
	// connections holds, by request, the question that a tool has asked.
	connections table[uint64, plugin.Connection]
}

func (s *server) lifecycle() map[string]method {
	return map[string]method{
		methodInitialize: typed(func(context.Context, uint64, greeting) (identity, error) {
			<-s.opened
			return identity{greeting{protocolVersion}, s.plugin.ID, s.plugin.Version, s.plugin.APIVersion}, nil
		}),
		methodConfigure: typed(func(_ context.Context, _ uint64, params configuration) (none, error) {
			setup, err := s.plugin.Configure(params.Config, s.log)
			s.setup.Store(&setup)
			return none{}, err
		}),
		methodSetup: typed(func(_ context.Context, _ uint64, env environment) (manifest, error) {
			made, err := s.setup.Load().Run(s.life, plugin.Environment{
				Logger: s.log, HomeDir: env.HomeDir, DataDir: env.DataDir, ProjectDir: env.ProjectDir,
				Optional: env.Optional,
			})
			made.Tools = made.CurrentTools()
			s.made.Store(&made)
			go s.leaveOn(made.Exited)
			return manifestOf(made), err
		}),
		methodStart: typed(func(context.Context, uint64, json.RawMessage) (_ none, err error) {
			for _, start := range s.made.Load().Starts {
				if err == nil {
					err = start(s.life)
				}
			}
			return none{}, err
		}),
		methodStop: typed(func(context.Context, uint64, json.RawMessage) (none, error) {
			s.end()
			return none{}, nil
		}),
		methodDispose: typed(func(ctx context.Context, _ uint64, _ json.RawMessage) (_ none, err error) {
			s.end()
			ctx, cancel := context.WithTimeout(ctx, answerBound-2*exitBound)
			defer cancel()
			for _, dispose := range slices.Backward(s.made.Load().Disposes) {
				_, failed := recovering(s.log, func() (any, error) { return none{}, dispose(ctx) })
				err = errors.Join(err, failed)
			}
			return none{}, err
		}),
	}
}

// leaveOn ends the connection when the plugin exits, which is how the host learns of it.
func (s *server) leaveOn(exited <-chan struct{}) {
	select {
	case <-exited:
		_ = s.conn.Close()
	case <-s.life.Done():
	}
}

func manifestOf(made plugin.Contributions) manifest {
	m := manifest{Skills: made.Skills, ModelProviders: made.ModelProviders, AuditSinks: len(made.AuditSinks), PromptSources: len(made.PromptSources)}
	for _, tool := range made.Tools {
		m.Tools = append(m.Tools, toolEntry{tool, tool.Subject != nil})
	}
	for _, auth := range made.AuthProviders {
		m.AuthProviders = append(m.AuthProviders, auth.Provider)
	}
	for _, page := range made.Pages {
		m.Pages = append(m.Pages, pageEntry{page, page.Act != nil})
	}
	for _, h := range made.Hooks {
		var names []string
		for name, set := range map[string]bool{
			hookSessionStart: h.SessionStart != nil, hookTurnStart: h.TurnStart != nil, hookBeforeTool: h.BeforeTool != nil,
			hookAfterTool: h.AfterTool != nil, hookTurnEnd: h.TurnEnd != nil,
		} {
			if set {
				names = append(names, name)
			}
		}
		m.Hooks = append(m.Hooks, names)
	}
	return m
}
