package files

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/google/renameio/v2"
)

type writeInput struct {
	Path    string `json:"path"`
	Content string `json:"content" jsonschema:"The whole file"`
}

func (in writeInput) Subject() string { return canonical(in.Path) }

func (t *tools) write(_ context.Context, in writeInput) (string, error) {
	t.writing.Lock()
	defer t.writing.Unlock()
	err := t.replace(in.Path, in.Content)
	return fmt.Sprintf("Wrote %d bytes to %s.", len(in.Content), canonical(in.Path)), err
}

type editInput struct {
	Path string `json:"path"`
	Old  string `json:"old"           jsonschema:"The exact text to replace"`
	New  string `json:"new"           jsonschema:"The text to put in its place"`
	All  bool   `json:"all,omitempty" jsonschema:"Replace every occurrence; otherwise there must be exactly one"`
}

func (in editInput) Subject() string { return canonical(in.Path) }

func (t *tools) edit(_ context.Context, in editInput) (string, error) {
	t.writing.Lock()
	defer t.writing.Unlock()
	data, err := t.load(in.Path)
	if err != nil {
		return "", err
	}
	text := string(data)
	// The model has read the file with plain line ends.
	if strings.Contains(text, "\r\n") && !strings.Contains(in.Old+in.New, "\r") {
		in.Old, in.New = strings.ReplaceAll(in.Old, "\n", "\r\n"), strings.ReplaceAll(in.New, "\n", "\r\n")
	}
	count := strings.Count(text, in.Old)
	switch {
	case in.Old == "" || count == 0:
		return "", errors.New("the file does not contain that text; read it again")
	case count > 1 && !in.All:
		return "", fmt.Errorf(`the text occurs %d times; give more of it, or set "all"`, count)
	case len(text)+count*(len(in.New)-len(in.Old)) > maxFile:
		return "", errTooLarge
	}
	err = t.replace(in.Path, strings.ReplaceAll(text, in.Old, in.New))
	return fmt.Sprintf("Replaced %d in %s.", count, canonical(in.Path)), err
}

var errTooLarge = fmt.Errorf("a file has at most %d bytes", maxFile)

// replace writes a file whole or not at all, so that a crash or a full disk leaves the old one.
func (t *tools) replace(given, content string) error {
	root, name, err := t.locate(given)
	switch {
	case err != nil:
		return err
	case root != t.roots[workspace]:
		return errors.New(`the project is read-only; write below "workspace/"`)
	case len(content) > maxFile:
		return errTooLarge
	}
	if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return withoutHostPath(given, err)
	}
	return withoutHostPath(given, renameio.WriteFile(name, []byte(content), 0o600, renameio.WithRoot(root)))
}
