// Package memory is the plugin memory: notes that outlast a session, with a tool to keep them, an index in every prompt
// and a page on which a person can read and change them. Each caller has their own, which can be synced with a gateway.
package memory

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins/internal/gateway"
	"github.com/oharness/oharness-operator/plugins/internal/lenient"
	"github.com/oharness/oharness-operator/plugins/internal/person"
)

const (
	actionRead   = "read"
	actionSave   = "save"
	actionDelete = "delete"
)

const toolDescription = "Read, save or delete a note that outlasts this conversation. " +
	"Save lasting facts and preferences, never secrets. Saving under an existing name replaces that note."

const unreadableIndex = "# Memory\nThe notes from earlier conversations cannot be read at present."

// errUnreadable stands in for a cause that names a place on the host.
var errUnreadable = &plugin.InputError{Message: "this memory cannot be read; the harness's log says why"}

type config struct {
	Sync   lenient.Bool `json:"sync"`
	Shared lenient.Bool `json:"shared"`
	gateway.Config
}

type memory struct {
	stores *stores
	// shared gives every caller the token's notes.
	shared bool
	log    *slog.Logger
	// syncer is nil when sync is off.
	syncer *syncer
}

// Plugin returns memory.
func Plugin() plugin.Plugin {
	return plugin.Define("memory", "1.0.0", func(r *plugin.Registrar, c config) error {
		all, err := openStores(r.DataDir())
		if err != nil {
			r.Logger().Error("memory cannot be read", "cause", err.Error())
			return err
		}
		m := &memory{stores: all, shared: bool(c.Shared), log: r.Logger()}
		if c.Sync {
			m.syncer, err = newSyncer(r, c.Config, all)
		}
		return errors.Join(err,
			r.Tool(plugin.Func("memory", toolDescription, m.execute)),
			r.PromptSource(m.promptIndex),
			r.Page(plugin.Page{ID: "memory", Title: "Memory", Read: m.view, Act: m.act}))
	})
}

// owner returns the person whose notes a call is about.
func (m *memory) owner(ctx context.Context) string {
	if m.shared {
		return ""
	}
	return person.From(ctx)
}

func (m *memory) open(ctx context.Context) (_ *store, release func(), _ error) {
	notes, release, err := m.stores.open(m.owner(ctx))
	if err != nil {
		m.log.ErrorContext(ctx, "memory cannot be read", "caller", m.owner(ctx), "cause", err.Error())
		return nil, nil, errUnreadable
	}
	return notes, release, nil
}

func (m *memory) notes(ctx context.Context) (wire.Notes, error) {
	notes, release, err := m.open(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	return notes.read().Notes, nil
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

func (m *memory) execute(ctx context.Context, in input) (string, error) {
	return m.perform(ctx, in, noPrecondition)
}

func (m *memory) perform(ctx context.Context, in input, check precondition) (string, error) {
	notes, release, err := m.open(ctx)
	if err != nil {
		return "", err
	}
	defer release()
	if in.Action != actionRead {
		defer m.syncer.wake(notes.person)
	}
	switch in.Action {
	case actionRead:
		note, ok := notes.read().Notes[in.Name]
		if !ok {
			return "", notFound(in.Name)
		}
		return note.Text, nil
	case actionSave:
		return "Saved.", notes.save(in.Name, in.note(), check)
	case actionDelete:
		return "Deleted.", notes.delete(in.Name, check)
	default:
		return "", &plugin.InputError{Message: `the action is "read", "save" or "delete"`}
	}
}

func (m *memory) promptIndex(ctx context.Context, _ plugin.PromptRequest) (string, error) {
	m.syncer.awaitRecentSync(ctx, m.owner(ctx))
	notes, err := m.notes(ctx)
	if err != nil { // The person cannot mend the file, and must not lose the whole agent to it.
		return unreadableIndex, nil //nolint:nilerr // It has been logged.
	}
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
