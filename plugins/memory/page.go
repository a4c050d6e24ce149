package memory

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/harness/plugin"
)

const actionAdd = "add"

func (m *memory) view(context.Context) (plugin.PageView, error) {
	notes := m.read().Notes
	sections := []plugin.PageSection{{Text: fmt.Sprintf("%d of at most %d notes. The agent sees their descriptions in every turn.", len(notes), wire.MaxNotes)}}
	if m.syncer != nil {
		sections = append(sections, m.syncer.section())
	}
	for _, name := range slices.Sorted(maps.Keys(notes)) {
		named := plugin.PageField{Name: "name", Value: name, Hidden: true}
		sections = append(sections, plugin.PageSection{Title: name, Forms: []plugin.PageForm{
			{Action: actionSave, Label: "Save", Fields: fieldsOf(named, notes[name])},
			{Action: actionDelete, Label: "Delete", Fields: []plugin.PageField{named}},
		}})
	}
	return plugin.PageView{Sections: append(sections, plugin.PageSection{Title: "New note", Forms: []plugin.PageForm{
		{Action: actionAdd, Label: "Add", Fields: fieldsOf(plugin.PageField{Name: "name", Label: "Name"}, wire.Note{})},
	}})}, nil
}

func fieldsOf(name plugin.PageField, note wire.Note) []plugin.PageField {
	return []plugin.PageField{
		name,
		{Name: "description", Label: "Description", Value: note.Description},
		{Name: "text", Label: "Text", Value: note.Text, Multiline: true},
	}
}

func (m *memory) act(ctx context.Context, action plugin.PageAction) error {
	if action.Name == actionRejoin && m.syncer != nil {
		return m.syncer.rejoin()
	}
	values := action.Values
	in := input{Action: action.Name, Name: strings.TrimSpace(values["name"]), Description: values["description"], Text: values["text"]}
	if action.Name == actionAdd {
		if _, taken := m.read().Notes[in.Name]; taken {
			return &plugin.InputError{Message: fmt.Sprintf("there already is a memory %q; change it, or choose another name", in.Name)}
		}
		in.Action = actionSave
	}
	_, err := m.use(ctx, in)
	return err
}
