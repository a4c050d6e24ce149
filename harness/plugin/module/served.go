package module

import (
	"context"
	"encoding/json"

	"github.com/oharness/oharness-operator/harness/plugin"
)

// served makes a method that calls one contribution. An index out of range is a panic, and so an error to the host.
func served[Value, Result any](s *server, serve func(ctx context.Context, request uint64, made *plugin.Contributions, params to[Value]) (Result, error)) method {
	return typed(func(ctx context.Context, request uint64, params to[Value]) (Result, error) {
		return serve(ctx, request, s.made.Load(), params)
	})
}

// told is served for a function that has no result.
func told[Value any](s *server, pick func(made *plugin.Contributions, index int) func(context.Context, Value) error) method {
	return served(s, func(ctx context.Context, _ uint64, made *plugin.Contributions, params to[Value]) (none, error) {
		return none{}, pick(made, params.Index)(ctx, params.Value)
	})
}

func (s *server) contributions() map[string]method {
	type made = *plugin.Contributions
	return map[string]method{
		methodSubject: served(s, func(_ context.Context, _ uint64, m made, p to[json.RawMessage]) (string, error) {
			return m.Tools[p.Index].Subject(p.Value), nil
		}),
		methodExecute: served(s, s.execute),
		methodStream:  served(s, s.stream),
		methodCredential: served(s, func(ctx context.Context, request uint64, m made, p to[none]) (string, error) {
			credential, err := m.AuthProviders[p.Index].Credential(ctx, hostStore{&s.peer, request})
			return string(credential), err
		}),
		methodPrompt: served(s, func(ctx context.Context, _ uint64, m made, p to[plugin.PromptRequest]) (string, error) {
			return m.PromptSources[p.Index](ctx, p.Value)
		}),
		methodPageRead: served(s, func(ctx context.Context, _ uint64, m made, p to[none]) (plugin.PageView, error) {
			return m.Pages[p.Index].Read(ctx)
		}),
		hookPrefix + hookBeforeTool: served(s, func(ctx context.Context, _ uint64, m made, p to[plugin.BeforeTool]) (plugin.Verdict, error) {
			return m.Hooks[p.Index].BeforeTool(ctx, p.Value)
		}),
		methodPageAct:                 told(s, func(m made, i int) func(context.Context, plugin.PageAction) error { return m.Pages[i].Act }),
		methodAudit:                   told(s, func(m made, i int) func(context.Context, plugin.AuditEvent) error { return m.AuditSinks[i] }),
		hookPrefix + hookSessionStart: told(s, func(m made, i int) func(context.Context, plugin.SessionStart) error { return m.Hooks[i].SessionStart }),
		hookPrefix + hookTurnStart:    told(s, func(m made, i int) func(context.Context, plugin.TurnStart) error { return m.Hooks[i].TurnStart }),
		hookPrefix + hookAfterTool:    told(s, func(m made, i int) func(context.Context, plugin.AfterTool) error { return m.Hooks[i].AfterTool }),
		hookPrefix + hookTurnEnd:      told(s, func(m made, i int) func(context.Context, plugin.TurnEnd) error { return m.Hooks[i].TurnEnd }),
		methodLink: typed(func(ctx context.Context, _ uint64, p within[none]) (string, error) {
			if c, ok := s.connections.get(p.Request); ok {
				return c.Link(ctx)
			}
			return "", errNotNow
		}),
		methodWait: typed(func(ctx context.Context, _ uint64, p within[none]) (none, error) {
			if c, ok := s.connections.get(p.Request); ok {
				return none{}, c.Wait(ctx)
			}
			return none{}, errNotNow
		}),
	}
}

func (s *server) execute(ctx context.Context, request uint64, made *plugin.Contributions, params to[plugin.Call]) (plugin.Result, error) {
	params.Value.Connect = func(ctx context.Context, c plugin.Connection) error {
		defer s.connections.put(request, c)()
		_, err := call[none](ctx, &s.peer, methodConnect, within[string]{request, c.Service})
		return err
	}
	return made.Tools[params.Index].Execute(ctx, params.Value)
}

func (s *server) stream(ctx context.Context, request uint64, made *plugin.Contributions, params to[modelRequest]) (modelReply, error) {
	params.Value.Credential = plugin.Secret(params.Value.Key)
	reply, err := made.ModelProviders[params.Index].Stream(ctx, params.Value.ModelRequest, func(delta plugin.Delta) {
		_ = s.conn.Notify(ctx, methodDelta, within[plugin.Delta]{request, delta}) // If the host has gone, so has ctx.
	})
	wire := modelReply{Text: reply.Text, Native: reply.Native, Stop: reply.Stop, Usage: reply.Usage}
	for _, c := range reply.Calls {
		wire.Calls = append(wire.Calls, modelCall{ID: c.ID, Name: c.Name, Arguments: string(c.Input)})
	}
	return wire, err
}

// hostStore is the host's [plugin.CredentialStore], during one request.
type hostStore struct {
	host    *peer
	request uint64
}

func (h hostStore) Load(ctx context.Context) (plugin.Secret, error) {
	return call[plugin.Secret](ctx, h.host, methodLoad, within[none]{Request: h.request})
}

func (h hostStore) Save(ctx context.Context, value plugin.Secret) error {
	_, err := call[none](ctx, h.host, methodSave, within[string]{h.request, string(value)})
	return err
}
