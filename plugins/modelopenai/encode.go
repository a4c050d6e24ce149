package modelopenai

import (
	"encoding/json"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins/internal/provider"
)

// encoder makes the bodies of an API whose conversation is a flat list of items. The SDK's parameter types encode
// several times slower than this package's.
type encoder[Item any] struct {
	// convert gives the items that a message becomes.
	convert func(plugin.Message) []Item
	memo    provider.Memo[*itemList[Item]]
	schemas provider.SchemaCache[json.RawMessage]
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

func newEncoder[Item any](convert func(plugin.Message) []Item) encoder[Item] {
	return encoder[Item]{convert, provider.NewMemo[*itemList[Item]](), provider.NewSchemaCache(adaptSchema)}
}

func (e encoder[Item]) functionOf(tool plugin.ToolSpec) function {
	return function{Name: tool.Name, Description: tool.Description, Parameters: e.schemas.Get(tool.InputSchema)}
}

// body returns the fields of head and of the model, and then the field name with an array of the leading items and the
// request's messages.
func (e encoder[Item]) body(
	head any, model provider.Model, name string, leading []Item, request plugin.ModelRequest,
) ([]byte, error) {
	fields, err := model.Encode(head)
	if err != nil {
		return nil, err
	}
	first, err := provider.AppendValues(nil, leading)
	if err != nil {
		return nil, err
	}
	return e.memo.Body(request, "", &itemList[Item]{convert: e.convert}, func(items *itemList[Item]) []byte {
		return provider.WithArray(fields, name, first, items.encoded)
	})
}
