// Package filetree reads and searches the folders that the plugin files offers. The harness uses it for its own
// folders and the command server for a session's, so that the same holds in both.
package filetree

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"iter"
	"path"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/oharness/oharness-operator/internal/document"
)

const (
	// MaxFile is the size of a file that can be read, changed or searched.
	MaxFile = 8 << 20
	// MaxOutput is below the size at which the engine would cut a result.
	MaxOutput    = 48 << 10
	maxMatchLine = 400
)

// Text returns a file as the model reads it, or says why it is no text.
func Text(name string, data []byte) (string, error) {
	if err := document.CheckText(name, data); err != nil {
		return "", err
	}
	text := string(document.Text(data))
	if !utf8.ValidString(text) {
		return "", fmt.Errorf("%s is not UTF-8 text", name)
	}
	return strings.ReplaceAll(text, "\r\n", "\n"), nil
}

// MatchingLines yields each line of a file that matches, as "NUMBER:TEXT". What is not text has no lines.
func MatchingLines(data []byte, wanted *regexp.Regexp) iter.Seq[string] {
	return func(yield func(string) bool) {
		if prefix, _ := wanted.LiteralPrefix(); !bytes.Contains(document.Text(data), []byte(prefix)) {
			return
		}
		text, _ := Text("", data)
		number := 0
		for line := range strings.Lines(text) {
			number++
			line = strings.TrimSuffix(line, "\n")
			if wanted.MatchString(line) && !yield(fmt.Sprintf("%d:%.*s", number, maxMatchLine, line)) {
				return
			}
		}
	}
}

// MayMatchBelow reports whether a glob can match a path below a folder.
func MayMatchBelow(glob, folder string) bool {
	fixed := glob
	if i := strings.IndexAny(glob, `*?[{\`); i >= 0 {
		fixed = glob[:i]
	}
	return strings.HasPrefix(fixed, folder+"/") || strings.HasPrefix(folder+"/", fixed)
}

// Walk visits, in order, the files whose path matches a well-formed glob when it follows the root's name.
//
// It follows links to folders at the top alone, which is how Kubernetes lays out a volume, and so meets no loop. It
// passes over that layout's hidden folders, over .git, and over what cannot be read.
func Walk(ctx context.Context, files fs.FS, rootName, glob string, visit func(name string) error) error {
	return walker{files, rootName + "/", glob, visit}.walk(ctx, ".")
}

type walker struct {
	files        fs.FS
	prefix, glob string
	visit        func(name string) error
}

func (w walker) walk(ctx context.Context, dir string) error {
	entries, _ := fs.ReadDir(w.files, dir)
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		kind := w.kindOf(name, entry)
		err := ctx.Err()
		switch {
		case err != nil || strings.HasPrefix(name, "..") || entry.Name() == ".git":
		case kind.IsRegular() && doublestar.MatchUnvalidated(w.glob, w.prefix+name):
			err = w.visit(name)
		case kind.IsDir() && (entry.IsDir() || dir == ".") && MayMatchBelow(w.glob, w.prefix+name):
			err = w.walk(ctx, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// kindOf returns the type of an entry, or of what it links to if that can be reached.
func (w walker) kindOf(name string, entry fs.DirEntry) fs.FileMode {
	if entry.Type() != fs.ModeSymlink {
		return entry.Type()
	}
	info, err := fs.Stat(w.files, name)
	if err != nil {
		return fs.ModeSymlink
	}
	return info.Mode().Type()
}
