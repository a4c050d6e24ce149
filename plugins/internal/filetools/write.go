package filetools

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/oharness/oharness-operator/internal/filetree"
	"github.com/oharness/oharness-operator/internal/sandbox"
)

type writeInput struct {
	Path    string `json:"path"`
	Content string `json:"content" jsonschema:"The whole file"`
}

func (in writeInput) target() string { return in.Path }

func (t *tools) write(ctx context.Context, in writeInput) (string, error) {
	file := t.canonical(in.Path)
	defer t.lock(file)()
	err := t.replace(ctx, file, in.Content)
	return fmt.Sprintf("Wrote %d bytes to %s.", len(in.Content), file), err
}

type editInput struct {
	Path string `json:"path"`
	Old  string `json:"old"           jsonschema:"The exact text to replace"`
	New  string `json:"new"           jsonschema:"The text to put in its place"`
	All  bool   `json:"all,omitempty" jsonschema:"Replace every occurrence; otherwise there must be exactly one"`
}

func (in editInput) target() string { return in.Path }

// withLineEndsOf turns to CRLF if the file has the old text so, since the model has read it with plain line ends.
func (in editInput) withLineEndsOf(text string) editInput {
	old := strings.ReplaceAll(in.Old, "\n", "\r\n")
	if strings.Contains(text, "\r\n") && strings.Contains(text, old) && !strings.Contains(in.Old+in.New, "\r") {
		in.Old = old
		in.New = strings.ReplaceAll(in.New, "\n", "\r\n")
	}
	return in
}

func (t *tools) edit(ctx context.Context, in editInput) (string, error) {
	file := t.canonical(in.Path)
	defer t.lock(file)()
	data, err := t.load(ctx, file)
	if err != nil {
		return "", err
	}
	text := string(data)
	in = in.withLineEndsOf(text)
	count := strings.Count(text, in.Old)
	switch {
	case in.Old == "" || count == 0:
		return "", errors.New("the file does not contain that text; read it again")
	case count > 1 && !in.All:
		return "", fmt.Errorf(`the text occurs %d times; give more of it, or set "all"`, count)
	case len(text)+count*(len(in.New)-len(in.Old)) > filetree.MaxFile:
		return "", errTooLarge
	}
	err = t.replace(ctx, file, strings.ReplaceAll(text, in.Old, in.New))
	return fmt.Sprintf("Replaced %d in %s.", count, file), err
}

var errTooLarge = fmt.Errorf("a file has at most %d bytes", filetree.MaxFile)

// lock keeps other sessions from changing a file. A folder in the sandbox has one session, whose calls write one at a
// time, so it needs no lock, and a sandbox that hangs holds up nobody else.
func (t *tools) lock(file string) (unlock func()) {
	if rootName, _ := split(file); rootName == sandboxRoot {
		return func() {}
	}
	t.writing.Lock()
	return t.writing.Unlock
}

// replace writes a file whole or not at all, so that a crash or a full disk leaves the old one.
func (t *tools) replace(ctx context.Context, file, content string) error {
	rootName, name, err := t.locate(file)
	switch {
	case err != nil:
		return err
	case rootName != workspace && rootName != sandboxRoot:
		return fmt.Errorf(`%s is read-only; write below "%s/"`, rootName, t.canonical("."))
	case len(content) > filetree.MaxFile:
		return errTooLarge
	case rootName == sandboxRoot:
		return withPath(file, t.inSandbox(ctx, func(ctx context.Context, folder sandbox.Folder) error {
			return folder.Write(ctx, name, []byte(content))
		}))
	}
	root := t.roots[workspace]
	if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return withPath(file, err)
	}
	return withPath(file, renameio.WriteFile(name, []byte(content), 0o600, renameio.WithRoot(root)))
}
