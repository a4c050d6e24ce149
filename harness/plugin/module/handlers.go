package module

import (
	"context"
	"encoding/json"

	"github.com/oharness/oharness-operator/harness/plugin"
)

// contributionMethod makes a method that calls the contribution with the request's index. An index out of range is a
// panic, and so an error to the host.
func contributionMethod[Value, Result any](
	serve func(ctx context.Context, index int, value Value) (Result, error),
) method {
	return indexedMethod(func(ctx context.Context, _ uint64, params indexed[Value]) (Result, error) {
		return serve(ctx, params.Index, params.Value)
	})
}

// indexedMethod serves a request to a contribution as the caller that it names.
func indexedMethod[Value, Result any](
	serve func(ctx context.Context, request uint64, params indexed[Value]) (Result, error),
) method {
	return typedMethod(func(ctx context.Context, request uint64, params indexed[Value]) (Result, error) {
		return serve(params.asCaller(ctx), request, params)
	})
}

func (p indexed[T]) asCaller(ctx context.Context) context.Context {
	if p.Caller.Name == "" {
		return ctx
	}
	return plugin.WithCaller(ctx, p.Caller)
}

func (p indexed[T]) connectionAsCaller(c plugin.Connection) plugin.Connection {
	return plugin.Connection{
		Service: c.Service,
		Link:    func(ctx context.Context) (string, error) { return c.Link(p.asCaller(ctx)) },
		Wait:    func(ctx context.Context) error { return c.Wait(p.asCaller(ctx)) },
	}
}

// voidMethod is contributionMethod for a function that has no result.
func voidMethod[Value any](serve func(ctx context.Context, index int, value Value) error) method {
	return contributionMethod(func(ctx context.Context, index int, value Value) (none, error) {
		return none{}, serve(ctx, index, value)
	})
}

func (s *server) contributionMethods() map[string]method {
	current := s.contributions.Load
	return map[string]method{
		methodExecute:    indexedMethod(s.execute),
		methodStream:     indexedMethod(s.stream),
		methodCredential: indexedMethod(s.credential),
		methodSubject: contributionMethod(func(_ context.Context, i int, input json.RawMessage) (string, error) {
			return current().Tools[i].Subject(input), nil
		}),
		methodPrompt: contributionMethod(func(ctx context.Context, i int, r plugin.PromptRequest) (string, error) {
			return current().PromptSources[i](ctx, r)
		}),
		methodPageRead: contributionMethod(func(ctx context.Context, i int, _ none) (plugin.PageView, error) {
			return current().Pages[i].Read(ctx)
		}),
		methodPageAct: voidMethod(func(ctx context.Context, i int, action plugin.PageAction) error {
			return current().Pages[i].Act(ctx, action)
		}),
		methodSpan: voidMethod(func(ctx context.Context, i int, span plugin.Span) error {
			return current().SpanSinks[i](ctx, span)
		}),
		methodAudit: voidMethod(func(ctx context.Context, i int, event plugin.AuditEvent) error {
			return current().AuditSinks[i](ctx, event)
		}),
		hookPrefix + hookBeforeTool: contributionMethod(s.beforeTool),
		hookPrefix + hookSessionStart: voidMethod(func(ctx context.Context, i int, event plugin.SessionStart) error {
			return current().Hooks[i].SessionStart(ctx, event)
		}),
		hookPrefix + hookTurnStart: voidMethod(func(ctx context.Context, i int, event plugin.TurnStart) error {
			return current().Hooks[i].TurnStart(ctx, event)
		}),
		hookPrefix + hookAfterTool: voidMethod(func(ctx context.Context, i int, event plugin.AfterTool) error {
			return current().Hooks[i].AfterTool(ctx, event)
		}),
		hookPrefix + hookTurnEnd: voidMethod(func(ctx context.Context, i int, event plugin.TurnEnd) error {
			return current().Hooks[i].TurnEnd(ctx, event)
		}),
		hookPrefix + hookQuestionOpen: voidMethod(func(ctx context.Context, i int, event plugin.QuestionOpen) error {
			return current().Hooks[i].QuestionOpen(ctx, event)
		}),
		hookPrefix + hookSessionDelete: voidMethod(func(ctx context.Context, i int, event plugin.SessionDelete) error {
			return current().Hooks[i].SessionDelete(ctx, event)
		}),
		hookPrefix + hookSkillLoad: contributionMethod(s.skillLoad),
		methodLink: typedMethod(func(ctx context.Context, _ uint64, p requestScoped[none]) (string, error) {
			if c, ok := s.connections.get(p.Request); ok {
				return c.Link(ctx)
			}
			return "", errCallbackUnavailable
		}),
		methodWait: typedMethod(func(ctx context.Context, _ uint64, p requestScoped[none]) (none, error) {
			if c, ok := s.connections.get(p.Request); ok {
				return none{}, c.Wait(ctx)
			}
			return none{}, errCallbackUnavailable
		}),
	}
}

func (s *server) beforeTool(ctx context.Context, index int, event plugin.BeforeTool) (plugin.Verdict, error) {
	return s.contributions.Load().Hooks[index].BeforeTool(ctx, event)
}

func (s *server) skillLoad(ctx context.Context, index int, event plugin.SkillLoad) (string, error) {
	return s.contributions.Load().Hooks[index].SkillLoad(ctx, event)
}

func (s *server) credential(ctx context.Context, request uint64, params indexed[none]) (string, error) {
	provider := s.contributions.Load().AuthProviders[params.Index]
	credential, err := provider.Credential(ctx, hostStore{host: &s.peer, request: request})
	return string(credential), err
}

func (s *server) execute(ctx context.Context, request uint64, params indexed[plugin.Call]) (plugin.Result, error) {
	params.Value.Connect = func(ctx context.Context, c plugin.Connection) error {
		unregister := s.connections.put(request, params.connectionAsCaller(c))
		defer unregister()
		_, err := call[none](ctx, &s.peer, methodConnect, requestScoped[string]{request, c.Service})
		return err
	}
	params.Value.Output = func(text string) {
		_ = s.conn.Notify(ctx, methodOutput, requestScoped[string]{request, text}) // The host may have gone.
	}
	return s.contributions.Load().Tools[params.Index].Execute(ctx, params.Value)
}

func (s *server) stream(ctx context.Context, request uint64, params indexed[modelRequest]) (modelReply, error) {
	params.Value.Credential = plugin.Secret(params.Value.Key)
	provider := s.contributions.Load().ModelProviders[params.Index]
	reply, err := provider.Stream(ctx, params.Value.ModelRequest, func(delta plugin.Delta) {
		// This fails only when the host has gone, which also ends ctx.
		_ = s.conn.Notify(ctx, methodDelta, requestScoped[plugin.Delta]{request, delta})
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
	return call[plugin.Secret](ctx, h.host, methodLoad, requestScoped[none]{Request: h.request})
}

func (h hostStore) Save(ctx context.Context, value plugin.Secret) error {
	_, err := call[none](ctx, h.host, methodSave, requestScoped[string]{h.request, string(value)})
	return err
}
