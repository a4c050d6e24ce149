package host

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/gate"
	"github.com/oharness/oharness-operator/harness/internal/subject"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/schema"
)

// Tool is a handle on a registered tool. Once its plugin has stopped, it refuses calls.
type Tool struct {
	spec   plugin.Tool
	owner  *instance
	schema func() (*schema.Schema, error)
	engine bool
}

// Tools returns the tools, sorted by name.
func (r *Registry) Tools() []*Tool {
	tools, _ := r.table.Load().currentTools()
	return sortedValues(tools)
}

// Describe says what the tool is and whose.
func (t *Tool) Describe() api.Tool {
	return api.Tool{
		Name: t.spec.Name, Description: t.spec.Description, Plugin: t.owner.id,
		ReadOnly: t.spec.ReadOnly, SessionLocal: t.spec.SessionLocal,
	}
}

// InputSchema returns the schema that the model is shown.
func (t *Tool) InputSchema() json.RawMessage { return t.spec.InputSchema }

// HasSubject reports whether the tool derives a subject from its input.
func (t *Tool) HasSubject() bool { return subject.Exists(t.spec.Subject) }

// Inspect checks the input against the schema, and derives the subject that permission rules match.
func (t *Tool) Inspect(ctx context.Context, input json.RawMessage) (string, error) {
	compiled, err := t.schema()
	if err == nil {
		err = compiled.Validate(input)
	}
	if err != nil || !t.HasSubject() {
		return "", err
	}
	return invoke(ctx, t.owner, func(context.Context) (string, error) {
		return t.spec.Subject(slices.Clone(input)), nil
	})
}

// Split returns the parts of a subject, or nil if the tool does not split its subjects.
func (t *Tool) Split(ctx context.Context, whole string) (*gate.Parts, error) {
	if t.spec.SubjectParts == nil {
		return nil, nil //nolint:nilnil // Nil is what the gate takes for such a tool.
	}
	return invoke(ctx, t.owner, func(context.Context) (*gate.Parts, error) {
		texts, complete := t.spec.SubjectParts(whole)
		return &gate.Parts{Texts: texts, Complete: complete}, nil
	})
}

// Execute runs the tool. The text of the error is meant for the model.
func (t *Tool) Execute(ctx context.Context, call plugin.Call) (plugin.Result, error) {
	if t.engine {
		return t.spec.Execute(ctx, call)
	}
	call.Input = slices.Clone(call.Input)
	return invoke(ctx, t.owner, func(ctx context.Context) (plugin.Result, error) { return t.spec.Execute(ctx, call) })
}

// Guard returns a connection whose functions are called like any other of the tool's plugin.
func (t *Tool) Guard(c plugin.Connection) plugin.Connection {
	return plugin.Connection{
		Service: c.Service,
		Link:    func(ctx context.Context) (string, error) { return invoke(ctx, t.owner, c.Link) },
		Wait:    func(ctx context.Context) error { return invokeVoid(ctx, t.owner, c.Wait) },
	}
}
