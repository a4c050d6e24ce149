package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/oharness/oharness-operator/internal/document"
)

const (
	// maxOutput is below the size at which the engine would cut a result.
	maxOutput    = 48 << 10
	maxMatchLine = 400
	maxPattern   = 1024
	// maxAlternatives bounds the groups of a glob, each of which multiplies the work of matching it.
	maxAlternatives = 4
)

var errEnough = errors.New("the output is full")

func (t *tools) text(given string) (string, error) {
	data, err := t.load(given)
	text := string(document.Text(data))
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return "", fmt.Errorf("%s is not UTF-8 text", canonical(given))
	}
	return strings.ReplaceAll(text, "\r\n", "\n"), err
}

type readInput struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitempty" jsonschema:"The first line to return, counted from 1"`
	Limit  int    `json:"limit,omitempty"  jsonschema:"How many lines to return"`
}

func (in readInput) Subject() string { return canonical(in.Path) }

func (t *tools) read(_ context.Context, in readInput) (string, error) {
	text, err := t.text(in.Path)
	var out strings.Builder
	number, first := 0, max(in.Offset, 1)
	for line := range strings.Lines(text) {
		if number++; number < first {
			continue
		}
		if in.Limit > 0 && number-first >= in.Limit || out.Len() > 0 && out.Len()+len(line) > maxOutput {
			fmt.Fprintf(&out, "[more follows from offset %d]", number)
			break
		}
		out.WriteString(line)
	}
	if err == nil && first > max(number, 1) {
		err = fmt.Errorf("%s has only %d lines", canonical(in.Path), number)
	}
	return out.String(), err
}

type globInput struct {
	Pattern string `json:"pattern" jsonschema:"Such as workspace/**/*.md; one that starts with ** covers both roots"`
}

func (in globInput) Subject() string { return canonicalGlob(in.Pattern) }

func canonicalGlob(pattern string) string {
	if pattern = cmp.Or(pattern, "**"); strings.HasPrefix(pattern, "**") {
		return pattern
	}
	return canonical(pattern)
}

func (t *tools) glob(ctx context.Context, in globInput) (string, error) {
	return t.walk(ctx, in.Pattern, func(file string, emit func(string) error) error { return emit(file) })
}

type grepInput struct {
	Pattern string `json:"pattern"        jsonschema:"A regular expression in RE2 syntax"`
	Glob    string `json:"glob,omitempty" jsonschema:"The files to search, such as workspace/**/*.md; leave out for all"`
}

func (in grepInput) Subject() string { return canonicalGlob(in.Glob) }

func (t *tools) grep(ctx context.Context, in grepInput) (string, error) {
	if len(in.Pattern) > maxPattern {
		return "", fmt.Errorf("a pattern has at most %d bytes", maxPattern)
	}
	wanted, err := regexp.Compile(in.Pattern)
	if err != nil {
		return "", err
	}
	return t.walk(ctx, in.Glob, func(file string, emit func(string) error) (err error) {
		text, _ := t.text(file) // What is not text has no lines.
		for i, line := range strings.Split(strings.TrimSuffix(text, "\n"), "\n") {
			if err == nil && text != "" && wanted.MatchString(line) {
				err = emit(fmt.Sprintf("%s:%d:%.*s", file, i+1, maxMatchLine, line))
			}
		}
		return err
	})
}

// walk visits the files that match a glob, in order, and returns the lines that were emitted.
func (t *tools) walk(ctx context.Context, pattern string, visit func(file string, emit func(string) error) error) (string, error) {
	pattern = canonicalGlob(pattern)
	if len(pattern) > maxPattern || strings.Count(pattern, "{") > maxAlternatives || !doublestar.ValidatePattern(pattern) {
		return "", fmt.Errorf("the glob must be well formed, with at most %d bytes and %d groups in braces", maxPattern, maxAlternatives)
	}
	var out strings.Builder
	emit := func(line string) error {
		if out.Len()+len(line) > maxOutput {
			out.WriteString("[more follows; narrow the search]")
			return errEnough
		}
		out.WriteString(line + "\n")
		return nil
	}
	for _, top := range slices.Sorted(maps.Keys(t.roots)) {
		err := walkDir(ctx, t.roots[top].FS(), ".", func(name string) error {
			if file := top + "/" + name; doublestar.MatchUnvalidated(pattern, file) {
				return visit(file, emit)
			}
			return nil
		})
		if errors.Is(err, errEnough) {
			break
		} else if err != nil {
			return "", err
		}
	}
	return cmp.Or(out.String(), "Nothing matches."), nil
}

// walkDir follows links to folders at the top alone, which is how Kubernetes lays out a volume, and so meets no loop. It
// passes over that layout's hidden folders, and over what cannot be read.
func walkDir(ctx context.Context, files fs.FS, dir string, visit func(name string) error) error {
	entries, _ := fs.ReadDir(files, dir)
	for _, entry := range entries {
		name := strings.TrimPrefix(dir+"/"+entry.Name(), "./")
		info, unreadable := fs.Stat(files, name)
		err := ctx.Err()
		switch {
		case err != nil || unreadable != nil || strings.HasPrefix(name, "..") || entry.Name() == ".git":
		case info.Mode().IsRegular():
			err = visit(name)
		case info.IsDir() && (entry.IsDir() || dir == "."):
			err = walkDir(ctx, files, name, visit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
