package memory

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/harness/plugin"
)

const (
	actionAdd    = "add"
	actionRejoin = "rejoin"
	// fieldVersion is the hidden field that says which text of a note a form was made for.
	fieldVersion = "version"
)

func (m *memory) view(ctx context.Context) (plugin.PageView, error) {
	var status []plugin.PageSection
	if m.syncer != nil {
		status = append(status, syncSection(m.syncer.syncNow(ctx, m.owner(ctx))))
	}
	notes, err := m.notes(ctx)
	if err != nil {
		return plugin.PageView{}, err
	}
	summary := fmt.Sprintf("%d of at most %d notes. The agent sees their descriptions in every turn.",
		len(notes), wire.MaxNotes)
	sections := append([]plugin.PageSection{{Text: summary}}, status...)
	for _, name := range slices.Sorted(maps.Keys(notes)) {
		named := plugin.PageField{Name: "name", Value: name, Hidden: true}
		version := plugin.PageField{Name: fieldVersion, Value: digestOf(notes[name]), Hidden: true}
		sections = append(sections, plugin.PageSection{Title: name, Forms: []plugin.PageForm{
			{Action: actionSave, Label: "Save", Fields: append(fieldsOf(named, notes[name]), version)},
			{
				Action: actionDelete, Label: "Delete", Fields: []plugin.PageField{named, version},
				Confirm: fmt.Sprintf("Delete the note %q? This cannot be undone.", name),
			},
		}})
	}
	return plugin.PageView{Sections: append(sections, plugin.PageSection{Title: "New note", Forms: []plugin.PageForm{
		{Action: actionAdd, Label: "Add", Fields: fieldsOf(plugin.PageField{Name: "name", Label: "Name"}, wire.Note{})},
	}})}, nil
}

// syncSection describes the result of an attempt.
func syncSection(err error) plugin.PageSection {
	if err == nil {
		return plugin.PageSection{Title: "Sync", Text: "In step with the gateway."}
	}
	section := plugin.PageSection{
		Title: "Sync", Text: "Not in step: " + err.Error() + ". Local memory works as usual.", Warning: true,
	}
	if errors.Is(err, errOtherLogin) {
		section.Forms = []plugin.PageForm{{
			Action: actionRejoin, Label: "Send them to this login",
			Confirm: "Send these notes to the present login? Whoever has that login can then read them.",
		}}
	}
	return section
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
		return m.rejoin(ctx)
	}
	values := action.Values
	in := input{
		Action:      action.Name,
		Name:        strings.TrimSpace(values["name"]),
		Description: values["description"],
		Text:        values["text"],
	}
	check := unchangedSince(values[fieldVersion], in)
	if action.Name == actionAdd {
		in.Action = actionSave
		check = nameIsFree(in.Name)
	}
	_, err := m.perform(ctx, in, check)
	return err
}

func (m *memory) rejoin(ctx context.Context) error {
	notes, release, err := m.open(ctx)
	if err != nil {
		return err
	}
	defer release()
	defer m.syncer.wake(notes.person)
	return notes.change(func(c *contents) error {
		c.Synced = synced{}
		return nil
	})
}

func nameIsFree(name string) precondition {
	return func(current wire.Note) error {
		if current == (wire.Note{}) {
			return nil
		}
		return refusal("there already is a memory %q; change it, or choose another name", name)
	}
}

// unchangedSince refuses a form that shows another note than there is now. A client that sends no version passes.
func unchangedSince(version string, in input) precondition {
	return func(current wire.Note) error {
		switch {
		case version == "" || version == digestOf(current):
			return nil
		case in.Action == actionDelete:
			return refusal("the memory %q has changed since this page was opened, so it was not deleted; "+
				"reload the page to see it", in.Name)
		case current == (wire.Note{}):
			return refusal("the memory %q has been deleted since this page was opened, so nothing was saved; "+
				"to keep your text, add it as a new note", in.Name)
		case current == in.note():
			return nil
		default:
			return refusal("the memory %q has changed since this page was opened, so nothing was saved; "+
				"compare it with your text first", in.Name)
		}
	}
}

func refusal(format, name string) error {
	return &plugin.InputError{Message: fmt.Sprintf(format, name)}
}
