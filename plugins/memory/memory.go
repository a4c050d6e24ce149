// Package memory is the plugin memory: notes that outlast a session, with a tool to keep them, an index in every prompt
// and a page on which a person can read and change them. They can be synced with a gateway.
package memory

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins/internal/gateway"
)

const (
	actionRead   = "read"
	actionSave   = "save"
	actionDelete = "delete"
)

const toolDescription = "Read, save or delete a note that outlasts this conversation. " +
	"Save lasting facts and preferences, never secrets. Saving under an existing name replaces that note."

type config struct {
	Sync lenientBool `json:"sync"`
	gateway.Config
}

// lenientBool is a boolean that may be written as a string, as every field from a Secret's keys is.
type lenientBool bool

func (t *lenientBool) UnmarshalJSON(data []byte) error {
	on, err := strconv.ParseBool(strings.Trim(string(data), `"`))
	if err != nil {
		return &json.UnmarshalTypeError{Field: "sync", Type: reflect.TypeFor[bool]()}
	}
	*t = lenientBool(on)
	return nil
}

type memory struct {
	*store
	// syncer is nil when sync is off.
	syncer *syncer
}

// Plugin returns memory.
func Plugin() plugin.Plugin {
	return plugin.Define("memory", "1.0.0", func(r *plugin.Registrar, c config) error {
		notes, err := openStore(filepath.Join(r.DataDir(), "memory"))
		if err != nil {
			r.Logger().Error("memory cannot be read", "cause", err.Error())
			return err
		}
		m := &memory{store: notes}
		if c.Sync {
			m.syncer, err = newSyncer(r, c.Config, notes)
		}
		return errors.Join(err,
			r.Tool(plugin.Func("memory", toolDescription, m.execute)),
			r.PromptSource(m.promptIndex),
			r.Page(plugin.Page{ID: "memory", Title: "Memory", Read: m.view, Act: m.act}))
	})
}

type input struct {
	Action      string `json:"action"                jsonschema:"read, save or delete"`
	Name        string `json:"name"                  jsonschema:"The note's name, in a-z, 0-9, - and _"`
	Description string `json:"description,omitempty" jsonschema:"For save: one line that says when the note is of use"`
	Text        string `json:"text,omitempty"        jsonschema:"For save: the whole note"`
}

func (in input) Subject() string { return in.Action + "/" + in.Name }

func (in input) note() wire.Note {
	return wire.Note{
		Description: strings.Join(strings.Fields(in.Description), " "),
		Text:        strings.ReplaceAll(in.Text, "\r\n", "\n"),
	}
}

func (m *memory) execute(_ context.Context, in input) (string, error) {
	return m.perform(in, noPrecondition)
}

func (m *memory) perform(in input, check precondition) (string, error) {
	if in.Action != actionRead {
		defer m.syncer.wake()
	}
	switch in.Action {
	case actionRead:
		note, ok := m.read().Notes[in.Name]
		if !ok {
			return "", notFound(in.Name)
		}
		return note.Text, nil
	case actionSave:
		return "Saved.", m.save(in.Name, in.note(), check)
	case actionDelete:
		return "Deleted.", m.delete(in.Name, check)
	default:
		return "", &plugin.InputError{Message: `the action is "read", "save" or "delete"`}
	}
}

func (m *memory) promptIndex(ctx context.Context, _ plugin.PromptRequest) (string, error) {
	m.syncer.awaitFirstSync(ctx)
	notes := m.read().Notes
	if len(notes) == 0 {
		return "", nil
	}
	var index strings.Builder
	index.WriteString("# Memory\n")
	index.WriteString("Notes from earlier conversations. Read one with the memory tool when it bears on the task.\n")
	for _, name := range slices.Sorted(maps.Keys(notes)) {
		index.WriteString("- " + name + ": " + notes[name].Description + "\n")
	}
	return index.String(), nil
}
