package modelopenai

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins/internal/provider"
)

// encoder makes the bodies of an API whose conversation is a flat list of items.
type encoder[Item any] struct {
	// convert gives the items that a message becomes.
	convert func(plugin.Message) []Item
	memo    provider.Memo[*itemList[Item]]
	schemas provider.SchemaCache[json.RawMessage]
}

// itemList holds items as JSON, each preceded by a comma.
type itemList[Item any] struct {
	convert func(plugin.Message) []Item
	json    []byte
}

func (l *itemList[Item]) Add(message plugin.Message) (err error) {
	l.json, err = appendJSON(l.json, l.convert(message))
	return err
}

func newEncoder[Item any](convert func(plugin.Message) []Item) encoder[Item] {
	return encoder[Item]{convert, provider.NewMemo[*itemList[Item]](), provider.NewSchemaCache(adaptSchema)}
}

func (e encoder[Item]) functionOf(tool plugin.ToolSpec) function {
	return function{Name: tool.Name, Description: tool.Description, Parameters: e.schemas.Get(tool.InputSchema)}
}

// body returns the fields of head, and then a list that holds first and the request's messages.
func (e encoder[Item]) body(head any, list string, first []Item, request plugin.ModelRequest) ([]byte, error) {
	fields, err := json.Marshal(head)
	opening, failed := appendJSON(nil, first)
	if err != nil || failed != nil {
		return nil, errors.Join(err, failed)
	}
	return e.memo.Body(request, "", &itemList[Item]{convert: e.convert}, func(items *itemList[Item]) []byte {
		body := slices.Concat(fields[:len(fields)-1], []byte(`,"`+list+`":`), opening, items.json, []byte("]}"))
		body[len(fields)+len(list)+3] = '[' // It takes the place of the first item's comma.
		return body
	})
}

func appendJSON[Item any](to []byte, items []Item) ([]byte, error) {
	for _, item := range items {
		data, err := json.Marshal(item)
		if err != nil {
			return nil, err
		}
		to = append(append(to, ','), data...)
	}
	return to, nil
}
