package modelopenai

import (
	"bytes"
	"encoding/json"
	"slices"
	"sync/atomic"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins/internal/provider"
)

// toolEncoder keeps the encoded tools of the last request, since the next one nearly always offers the same.
type toolEncoder[Tool any] struct {
	// offer gives a function the form that the API wants.
	offer   func(function) Tool
	schemas provider.SchemaCache[json.RawMessage]
	last    atomic.Pointer[encodedTools]
}

type encodedTools struct {
	specs []plugin.ToolSpec
	list  provider.Elements
}

// encode returns a list that the caller must not change.
func (e *toolEncoder[Tool]) encode(specs []plugin.ToolSpec) (provider.Elements, error) {
	if last := e.last.Load(); last != nil && slices.EqualFunc(last.specs, specs, sameTool) {
		return last.list, nil
	}
	tools := make([]Tool, len(specs))
	for i, spec := range specs {
		parameters := e.schemas.Get(spec.InputSchema)
		tools[i] = e.offer(function{Name: spec.Name, Description: spec.Description, Parameters: parameters})
	}
	list, err := provider.AppendValues(nil, tools)
	if err != nil {
		return nil, err
	}
	e.last.Store(&encodedTools{specs: slices.Clone(specs), list: list})
	return list, nil
}

func sameTool(a, b plugin.ToolSpec) bool {
	return a.Name == b.Name && a.Description == b.Description && bytes.Equal(a.InputSchema, b.InputSchema)
}
