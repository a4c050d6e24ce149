package wire

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/oharness/oharness-operator/internal/lazy"
)

// The memory routes, which a gateway without a data directory does not have.
const (
	PathMemoryGet = "/api/memory/get"
	PathMemoryPut = "/api/memory/put"
)

// MemoryRequest is the body of both. A put replaces all notes, and is refused with [CodeConflict] unless Revision is
// still the current one. A get with the current Revision has no notes in its reply.
type MemoryRequest struct {
	Revision string `json:"revision,omitempty"`
	Notes    Notes  `json:"notes,omitzero"`
}

// Memory is what the gateway holds for the caller.
type Memory struct {
	User string `json:"user"`
	// Store stays the same for as long as the gateway has the user's memory. Under another, a note that is absent has
	// been lost and not deleted.
	Store    string `json:"store"`
	Revision string `json:"revision"`
	// Lineage has the last revision of each run of writes that led to this memory, and ends with Revision. A harness
	// whose own revision is not part of it knows that the gateway has been restored from a backup.
	Lineage []string `json:"lineage,omitempty"`
	Notes   Notes    `json:"notes,omitzero"`
}

// The limits of one user's memory.
const (
	MaxNotes           = 200
	MaxNoteName        = 64
	MaxNoteDescription = 200
	MaxNoteBytes       = 16 << 10
	// MaxMemoryBytes bounds the texts of all notes together.
	MaxMemoryBytes = 1 << 20
)

// Note is one memory.
type Note struct {
	// Description is one line, which is listed in every prompt.
	Description string `json:"description"`
	Text        string `json:"text"`
}

// Notes holds memories by name.
type Notes map[string]Note

var noteName = lazy.Regexp(`^[a-z0-9][a-z0-9_-]*$`)

func isValidDescription(text string) bool {
	return text != "" && !strings.ContainsAny(text, "\r\n") && utf8.RuneCountInString(text) <= MaxNoteDescription
}

// Validate says which limit the notes break, in words for a person or a model.
func (notes Notes) Validate() error {
	size := 0
	for name, note := range notes {
		size += len(note.Text)
		switch {
		case len(name) > MaxNoteName || !noteName().MatchString(name):
			return fmt.Errorf(`a memory's name has 1 to %d characters from a-z, 0-9, "-" and "_", `+
				"and starts with a letter or digit", MaxNoteName)
		case !isValidDescription(note.Description):
			return fmt.Errorf("a memory needs a description of one line, with at most %d characters",
				MaxNoteDescription)
		case strings.TrimSpace(note.Text) == "":
			return errors.New("a memory needs a text")
		case len(note.Text) > MaxNoteBytes:
			return fmt.Errorf("a memory's text has at most %d bytes", MaxNoteBytes)
		}
	}
	if len(notes) > MaxNotes || size > MaxMemoryBytes {
		return fmt.Errorf("memory holds at most %d notes and %d bytes of text; delete or merge some",
			MaxNotes, MaxMemoryBytes)
	}
	return nil
}
