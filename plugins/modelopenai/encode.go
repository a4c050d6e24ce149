package modelopenai

import (
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins/internal/provider"
)

// encoder makes the bodies of an API whose conversation is a flat list of items.
type encoder[Item, Tool any] struct {
	// convert gives the items that a message becomes.
	convert func(plugin.Message) []Item
	memo    provider.Memo[*itemList[Item]]
	tools   *toolEncoder[Tool]
}

// itemList is a [provider.Conversation] of items.
type itemList[Item any] struct {
	convert func(plugin.Message) []Item
	encoded provider.Elements
}

func (l *itemList[Item]) Add(message plugin.Message) (err error) {
	l.encoded, err = provider.AppendValues(l.encoded, l.convert(message))
	return err
}

func newEncoder[Item, Tool any](convert func(plugin.Message) []Item, offer func(function) Tool) encoder[Item, Tool] {
	return encoder[Item, Tool]{
		convert: convert,
		memo:    provider.NewMemo[*itemList[Item]](),
		tools:   &toolEncoder[Tool]{offer: offer, schemas: provider.NewSchemaCache(adaptSchema)},
	}
}

// body returns the fields of head and of the model, the request's tools, and then the field name with an array of the
// leading items and the request's messages.
func (e encoder[Item, Tool]) body(
	head any, model provider.Model, name string, leading []Item, request plugin.ModelRequest,
) ([]byte, error) {
	fields, err := model.Encode(head)
	if err != nil {
		return nil, err
	}
	if len(request.Tools) > 0 {
		tools, err := e.tools.encode(request.Tools)
		if err != nil {
			return nil, err
		}
		fields = provider.WithArray(fields, "tools", tools)
	}
	first, err := provider.AppendValues(nil, leading)
	if err != nil {
		return nil, err
	}
	return e.memo.Body(request, "", &itemList[Item]{convert: e.convert}, func(items *itemList[Item]) []byte {
		return provider.WithArray(fields, name, first, items.encoded)
	})
}
