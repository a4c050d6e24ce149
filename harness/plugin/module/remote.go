package module

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/oharness/oharness-operator/harness/plugin"
)

// maxOfAKind bounds the contributions that a manifest gives as a number.
const maxOfAKind = 64

var errNotNow = errors.New("that request is over, or does not allow this")

// caller is what the host lends to one request.
type caller struct {
	emit    func(plugin.Delta)
	store   plugin.CredentialStore
	connect func(context.Context, plugin.Connection) error
}

// ask sends a request to one contribution.
func ask[Result, Value any](ctx context.Context, m *process, name string, index int, value Value, lent caller) (Result, error) {
	id := m.lastID.Add(1)
	defer m.callers.put(id, lent)()
	return callAs[Result](ctx, &m.peer, id, name, to[Value]{index, value})
}

// tell returns a contribution's function that has no result.
func tell[Value any](m *process, name string, index int) func(context.Context, Value) error {
	return func(ctx context.Context, value Value) error {
		_, err := ask[json.RawMessage](ctx, m, name, index, value, caller{})
		return err
	}
}

func (m *process) callbacks() map[string]method {
	return map[string]method{
		methodDelta: typed(func(_ context.Context, _ uint64, params within[plugin.Delta]) (none, error) {
			if lent, _ := m.callers.get(params.Request); lent.emit != nil {
				lent.emit(params.Value)
			}
			return none{}, nil
		}),
		methodLoad: typed(func(ctx context.Context, _ uint64, params within[none]) (string, error) {
			lent, _ := m.callers.get(params.Request)
			if lent.store == nil {
				return "", errNotNow
			}
			value, err := lent.store.Load(ctx)
			return string(value), err
		}),
		methodSave: typed(func(ctx context.Context, _ uint64, params within[string]) (none, error) {
			if lent, _ := m.callers.get(params.Request); lent.store != nil {
				return none{}, lent.store.Save(ctx, plugin.Secret(params.Value))
			}
			return none{}, errNotNow
		}),
		methodConnect: typed(func(ctx context.Context, _ uint64, params within[string]) (none, error) {
			lent, _ := m.callers.get(params.Request)
			if lent.connect == nil {
				return none{}, errNotNow
			}
			of := within[none]{Request: params.Request}
			return none{}, lent.connect(ctx, plugin.Connection{
				Service: params.Value,
				Link:    func(ctx context.Context) (string, error) { return call[string](ctx, &m.peer, methodLink, of) },
				Wait: func(ctx context.Context) error {
					_, err := call[json.RawMessage](ctx, &m.peer, methodWait, of)
					return err
				},
			})
		}),
	}
}

// register stands in for each contribution of the module. The registrar keeps each refusal, and fails the setup with it.
func (m *process) register(r *plugin.Registrar, made manifest) error {
	if max(made.AuditSinks, made.PromptSources) > maxOfAKind {
		r.Logger().Error("the module has more audit sinks or prompt sources than the limit", "limit", maxOfAKind)
		return errors.New("too many audit sinks or prompt sources")
	}
	for i, entry := range made.Tools {
		_ = r.Tool(m.tool(r.Context(), i, entry))
	}
	for _, skill := range made.Skills {
		_ = r.Skill(skill)
	}
	for i, provider := range made.ModelProviders {
		provider.Stream = func(ctx context.Context, request plugin.ModelRequest, emit func(plugin.Delta)) (plugin.Reply, error) {
			wire, err := ask[modelReply](ctx, m, methodStream, i, modelRequest{request, string(request.Credential)}, caller{emit: emit})
			reply := plugin.Reply{Text: wire.Text, Native: wire.Native, Stop: wire.Stop, Usage: wire.Usage}
			for _, c := range wire.Calls {
				reply.Calls = append(reply.Calls, plugin.ToolCall{ID: c.ID, Name: c.Name, Input: json.RawMessage(c.Arguments)})
			}
			return reply, err
		}
		_ = r.ModelProvider(provider)
	}
	for i, provider := range made.AuthProviders {
		_ = r.AuthProvider(plugin.AuthProvider{Provider: provider, Credential: func(ctx context.Context, store plugin.CredentialStore) (plugin.Secret, error) {
			return ask[plugin.Secret](ctx, m, methodCredential, i, none{}, caller{store: store})
		}})
	}
	for i, names := range made.Hooks {
		known := []string{hookSessionStart, hookTurnStart, hookBeforeTool, hookAfterTool, hookTurnEnd}
		if slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(known, name) }) {
			r.Logger().Error("the module names a hook that does not exist") // Passed over, a mistyped guard would guard nothing.
			return errors.New("an unknown hook")
		}
		_ = r.Hooks(m.hooks(i, names))
	}
	for i := range made.AuditSinks {
		_ = r.AuditSink(tell[plugin.AuditEvent](m, methodAudit, i))
	}
	for i := range made.PromptSources {
		_ = r.PromptSource(func(ctx context.Context, request plugin.PromptRequest) (string, error) {
			return ask[string](ctx, m, methodPrompt, i, request, caller{})
		})
	}
	for i, page := range made.Pages {
		page.Read = func(ctx context.Context) (plugin.PageView, error) {
			return ask[plugin.PageView](ctx, m, methodPageRead, i, none{}, caller{})
		}
		if page.HasActions {
			page.Act = tell[plugin.PageAction](m, methodPageAct, i)
		}
		_ = r.Page(page.Page)
	}
	return nil
}

func (m *process) tool(life context.Context, index int, entry toolEntry) plugin.Tool {
	entry.Execute = func(ctx context.Context, c plugin.Call) (plugin.Result, error) {
		return ask[plugin.Result](ctx, m, methodExecute, index, c, caller{connect: c.Connect})
	}
	if entry.HasSubject {
		entry.Subject = func(input json.RawMessage) string {
			// No caller can cancel this request, and only a cancellation finds out a module that has stopped reading.
			ctx, cancel := context.WithTimeout(life, stallBound)
			defer cancel()
			subject, err := ask[string](ctx, m, methodSubject, index, input, caller{})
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
		hooks.SessionStart = tell[plugin.SessionStart](m, hookPrefix+hookSessionStart, index)
	}
	if slices.Contains(names, hookTurnStart) {
		hooks.TurnStart = tell[plugin.TurnStart](m, hookPrefix+hookTurnStart, index)
	}
	if slices.Contains(names, hookBeforeTool) {
		hooks.BeforeTool = func(ctx context.Context, event plugin.BeforeTool) (plugin.Verdict, error) {
			return ask[plugin.Verdict](ctx, m, hookPrefix+hookBeforeTool, index, event, caller{})
		}
	}
	if slices.Contains(names, hookAfterTool) {
		hooks.AfterTool = tell[plugin.AfterTool](m, hookPrefix+hookAfterTool, index)
	}
	if slices.Contains(names, hookTurnEnd) {
		hooks.TurnEnd = tell[plugin.TurnEnd](m, hookPrefix+hookTurnEnd, index)
	}
	return hooks
}
