package module

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/oharness/oharness-operator/harness/plugin"
)

// maxCountedContributions bounds the contributions that a manifest gives as a number.
const maxCountedContributions = 64

var errCallbackUnavailable = errors.New("that request is over, or does not allow this")

// callbacks is what a module may call in the host during one request.
type callbacks struct {
	emit    func(plugin.Delta)
	output  func(string)
	store   plugin.CredentialStore
	connect func(context.Context, plugin.Connection) error
}

// callContribution sends a request to one contribution.
func callContribution[Result, Value any](
	ctx context.Context, m *process, name string, index int, value Value, available callbacks,
) (Result, error) {
	id := m.lastID.Add(1)
	unregister := m.callbacksByRequest.put(id, available)
	defer unregister()
	caller, _ := plugin.CallerFrom(ctx)
	return callWithID[Result](ctx, &m.peer, id, name, indexed[Value]{index, value, caller})
}

// voidCall returns a contribution's function that has no result.
func voidCall[Value any](m *process, name string, index int) func(context.Context, Value) error {
	return func(ctx context.Context, value Value) error {
		_, err := callContribution[json.RawMessage](ctx, m, name, index, value, callbacks{})
		return err
	}
}

func (m *process) callbackMethods() map[string]method {
	return map[string]method{
		methodDelta: typedMethod(func(_ context.Context, _ uint64, params requestScoped[plugin.Delta]) (none, error) {
			if available, _ := m.callbacksByRequest.get(params.Request); available.emit != nil {
				available.emit(params.Value)
			}
			return none{}, nil
		}),
		methodOutput: typedMethod(func(_ context.Context, _ uint64, params requestScoped[string]) (none, error) {
			if available, _ := m.callbacksByRequest.get(params.Request); available.output != nil {
				available.output(params.Value)
			}
			return none{}, nil
		}),
		methodLoad: typedMethod(func(ctx context.Context, _ uint64, params requestScoped[none]) (string, error) {
			available, _ := m.callbacksByRequest.get(params.Request)
			if available.store == nil {
				return "", errCallbackUnavailable
			}
			value, err := available.store.Load(ctx)
			return string(value), err
		}),
		methodSave: typedMethod(func(ctx context.Context, _ uint64, params requestScoped[string]) (none, error) {
			if available, _ := m.callbacksByRequest.get(params.Request); available.store != nil {
				return none{}, available.store.Save(ctx, plugin.Secret(params.Value))
			}
			return none{}, errCallbackUnavailable
		}),
		methodConnect: typedMethod(func(ctx context.Context, _ uint64, params requestScoped[string]) (none, error) {
			available, _ := m.callbacksByRequest.get(params.Request)
			if available.connect == nil {
				return none{}, errCallbackUnavailable
			}
			scope := requestScoped[none]{Request: params.Request}
			return none{}, available.connect(ctx, plugin.Connection{
				Service: params.Value,
				Link: func(ctx context.Context) (string, error) {
					return call[string](ctx, &m.peer, methodLink, scope)
				},
				Wait: func(ctx context.Context) error {
					_, err := call[json.RawMessage](ctx, &m.peer, methodWait, scope)
					return err
				},
			})
		}),
	}
}

// register registers a proxy for each contribution of the module. The registrar keeps each refusal, and fails the
// setup with it.
func (m *process) register(r *plugin.Registrar, contributions manifest) error {
	if max(contributions.AuditSinks, contributions.SpanSinks, contributions.PromptSources) > maxCountedContributions {
		r.Logger().Error("the module has more audit sinks, span sinks or prompt sources than the limit",
			"limit", maxCountedContributions)
		return errors.New("too many sinks or prompt sources")
	}
	for i, entry := range contributions.Tools {
		_ = r.Tool(m.tool(r.Context(), i, entry))
	}
	for _, skill := range contributions.Skills {
		_ = r.Skill(skill)
	}
	for i, provider := range contributions.ModelProviders {
		provider.Stream = m.stream(i)
		_ = r.ModelProvider(provider)
	}
	for i, provider := range contributions.AuthProviders {
		credential := func(ctx context.Context, store plugin.CredentialStore) (plugin.Secret, error) {
			return callContribution[plugin.Secret](ctx, m, methodCredential, i, none{}, callbacks{store: store})
		}
		_ = r.AuthProvider(plugin.AuthProvider{Provider: provider, Credential: credential})
	}
	for i, names := range contributions.Hooks {
		if slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(knownHooks(), name) }) {
			// If this were ignored, a mistyped beforeTool would silently check no call.
			r.Logger().Error("the module names a hook that does not exist")
			return errors.New("an unknown hook")
		}
		_ = r.Hooks(m.hooks(i, names))
	}
	for i := range contributions.AuditSinks {
		_ = r.AuditSink(voidCall[plugin.AuditEvent](m, methodAudit, i))
	}
	for i := range contributions.SpanSinks {
		_ = r.SpanSink(voidCall[plugin.Span](m, methodSpan, i))
	}
	for i := range contributions.PromptSources {
		_ = r.PromptSource(func(ctx context.Context, request plugin.PromptRequest) (string, error) {
			return callContribution[string](ctx, m, methodPrompt, i, request, callbacks{})
		})
	}
	for i, page := range contributions.Pages {
		page.Read = func(ctx context.Context) (plugin.PageView, error) {
			return callContribution[plugin.PageView](ctx, m, methodPageRead, i, none{}, callbacks{})
		}
		if page.HasActions {
			page.Act = voidCall[plugin.PageAction](m, methodPageAct, i)
		}
		_ = r.Page(page.Page)
	}
	return nil
}

type streamFunc = func(context.Context, plugin.ModelRequest, func(plugin.Delta)) (plugin.Reply, error)

func (m *process) stream(index int) streamFunc {
	return func(ctx context.Context, request plugin.ModelRequest, emit func(plugin.Delta)) (plugin.Reply, error) {
		params := modelRequest{ModelRequest: request, Key: string(request.Credential)}
		wire, err := callContribution[modelReply](ctx, m, methodStream, index, params, callbacks{emit: emit})
		reply := plugin.Reply{Text: wire.Text, Native: wire.Native, Stop: wire.Stop, Usage: wire.Usage}
		for _, c := range wire.Calls {
			input := json.RawMessage(c.Arguments)
			reply.Calls = append(reply.Calls, plugin.ToolCall{ID: c.ID, Name: c.Name, Input: input})
		}
		return reply, err
	}
}

func (m *process) tool(lifetime context.Context, index int, entry toolEntry) plugin.Tool {
	entry.Execute = func(ctx context.Context, c plugin.Call) (plugin.Result, error) {
		available := callbacks{connect: c.Connect, output: c.Output}
		return callContribution[plugin.Result](ctx, m, methodExecute, index, c, available)
	}
	if entry.HasSubject {
		entry.Subject = func(input json.RawMessage) string {
			// No caller can cancel this request, and only a cancellation detects a module that has stopped reading.
			ctx, cancel := context.WithTimeout(lifetime, stallTimeout)
			defer cancel()
			subject, err := callContribution[string](ctx, m, methodSubject, index, input, callbacks{})
			if err != nil {
				panic(err) // The host then refuses the call. An empty subject would slip past a deny rule.
			}
			return subject
		}
	}
	return entry.Tool
}

func (m *process) hooks(index int, names []string) (hooks plugin.Hooks) {
	if slices.Contains(names, hookSessionStart) {
		hooks.SessionStart = voidCall[plugin.SessionStart](m, hookPrefix+hookSessionStart, index)
	}
	if slices.Contains(names, hookTurnStart) {
		hooks.TurnStart = voidCall[plugin.TurnStart](m, hookPrefix+hookTurnStart, index)
	}
	if slices.Contains(names, hookBeforeTool) {
		hooks.BeforeTool = func(ctx context.Context, event plugin.BeforeTool) (plugin.Verdict, error) {
			return callContribution[plugin.Verdict](ctx, m, hookPrefix+hookBeforeTool, index, event, callbacks{})
		}
	}
	if slices.Contains(names, hookAfterTool) {
		hooks.AfterTool = voidCall[plugin.AfterTool](m, hookPrefix+hookAfterTool, index)
	}
	if slices.Contains(names, hookTurnEnd) {
		hooks.TurnEnd = voidCall[plugin.TurnEnd](m, hookPrefix+hookTurnEnd, index)
	}
	if slices.Contains(names, hookQuestionOpen) {
		hooks.QuestionOpen = voidCall[plugin.QuestionOpen](m, hookPrefix+hookQuestionOpen, index)
	}
	if slices.Contains(names, hookSessionDelete) {
		hooks.SessionDelete = voidCall[plugin.SessionDelete](m, hookPrefix+hookSessionDelete, index)
	}
	if slices.Contains(names, hookSkillLoad) {
		hooks.SkillLoad = func(ctx context.Context, event plugin.SkillLoad) (string, error) {
			return callContribution[string](ctx, m, hookPrefix+hookSkillLoad, index, event, callbacks{})
		}
	}
	return hooks
}
