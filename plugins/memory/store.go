package memory

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/durable"
	"github.com/oharness/oharness-operator/plugins/internal/person"
)

const formatVersion = 1

// contents is the memory file.
type contents struct {
	Version int `json:"version"`
	// Person is whose notes they are, since the path has only a digest of that. It is empty for the token.
	Person string     `json:"person,omitempty"`
	Notes  wire.Notes `json:"notes"`
	Synced synced     `json:"synced,omitzero"`
}

func (c contents) hasUnsyncedChanges() bool { return !maps.Equal(digestsOf(c.Notes), c.Synced.Base) }

// store keeps all notes of one caller in one file, which is replaced whole, so that a crash leaves the old or the new.
type store struct {
	// person is empty for the token.
	person string
	path   string

	mu      sync.Mutex
	current contents
}

func notesPath(dir string) string { return filepath.Join(dir, "memory", "notes.json") }

func openStore(dataDir, name string) (*store, error) {
	path := notesPath(person.Dir(dataDir, name))
	current, err := readContents(path)
	if err != nil {
		return nil, err
	}
	current.Person = name
	return &store{person: name, path: path, current: current}, nil
}

// readContents refuses a file that it cannot read, which the next note would otherwise overwrite.
func readContents(path string) (contents, error) {
	file := contents{Version: formatVersion, Notes: wire.Notes{}}
	data, err := os.ReadFile(path) //nolint:gosec // The path is in the data directory.
	if errors.Is(err, fs.ErrNotExist) {
		return file, nil
	}
	if err != nil {
		return contents{}, err
	}
	err = json.Unmarshal(data, &file)
	if err != nil || file.Notes == nil {
		return contents{}, fmt.Errorf("%s is damaged; mend or remove it", path)
	}
	if file.Version > formatVersion {
		return contents{}, fmt.Errorf("%s has format version %d, and this harness reads up to %d",
			path, file.Version, formatVersion)
	}
	return file, nil
}

// read returns the contents, which the caller must not change.
func (s *store) read() contents {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current
}

// change applies edit to a copy, which takes effect once it is on disk.
func (s *store) change(edit func(*contents) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	next := s.current
	next.Notes = maps.Clone(next.Notes)
	if err := edit(&next); err != nil {
		return err
	}
	err := durable.WriteJSON(s.path, next)
	if errors.Is(err, syscall.ENOSPC) {
		return &plugin.InputError{Message: "the data volume is full; nothing was changed"}
	}
	if err != nil {
		return err
	}
	s.current = next
	return nil
}

// precondition may refuse a change, given the note that has the name now. That is the zero note if there is none.
type precondition func(current wire.Note) error

func noPrecondition(wire.Note) error { return nil }

func (s *store) save(name string, note wire.Note, check precondition) error {
	return s.change(func(c *contents) error {
		if err := check(c.Notes[name]); err != nil {
			return err
		}
		c.Notes[name] = note
		if err := c.Notes.Validate(); err != nil {
			return &plugin.InputError{Message: err.Error()}
		}
		return nil
	})
}

func (s *store) delete(name string, check precondition) error {
	return s.change(func(c *contents) error {
		current, ok := c.Notes[name]
		if !ok {
			return notFound(name)
		}
		if err := check(current); err != nil {
			return err
		}
		delete(c.Notes, name)
		return nil
	})
}

func notFound(name string) error {
	return &plugin.InputError{Message: fmt.Sprintf("there is no memory %q", name)}
}
