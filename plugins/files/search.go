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

	"github.com/bmatcuk/doublestar/v4"
)

const (
	maxMatchLine = 400
	maxPattern   = 1024
	// maxAlternatives bounds the groups of a glob, each of which multiplies the work of matching it.
	maxAlternatives = 4
)

var errOutputFull = errors.New("the output is full")

type globInput struct {
	Pattern string `json:"pattern" jsonschema:"Such as workspace/**/*.md; one that starts with ** covers both roots"`
}

func (in globInput) Subject() string { return canonicalGlob(in.Pattern) }

func canonicalGlob(pattern string) string {
	pattern = cmp.Or(pattern, "**")
	if strings.HasPrefix(pattern, "**") {
		return pattern
	}
	return canonical(pattern)
}

func (t *tools) glob(ctx context.Context, in globInput) (string, error) {
	emitPath := func(file string, emit func(string) error) error { return emit(file) }
	return t.walk(ctx, in.Pattern, []string{globTool}, emitPath)
}

type grepInput struct {
	Pattern string `json:"pattern"        jsonschema:"A regular expression in RE2 syntax"`

	Glob string `json:"glob,omitempty" jsonschema:"The files to search, such as workspace/**/*.md; leave out for all"`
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
	return t.walk(ctx, in.Glob, []string{grepTool, readTool}, func(file string, emit func(string) error) (err error) {
		text, _ := t.text(file) // What is not text has no lines.
		for i, line := range strings.Split(strings.TrimSuffix(text, "\n"), "\n") {
			if err == nil && text != "" && wanted.MatchString(line) {
				err = emit(fmt.Sprintf("%s:%d:%.*s", file, i+1, maxMatchLine, line))
			}
		}
		return err
	})
}

// walk visits the files that match a glob, in order, and returns the lines that were emitted. It leaves out
// the files that a permission rule keeps from one of the tools.
func (t *tools) walk(
	ctx context.Context,
	pattern string,
	asTools []string,
	visit func(file string, emit func(string) error) error,
) (string, error) {
	pattern = canonicalGlob(pattern)
	tooComplex := len(pattern) > maxPattern || strings.Count(pattern, "{") > maxAlternatives
	if tooComplex || !doublestar.ValidatePattern(pattern) {
		return "", fmt.Errorf("the glob must be well formed, with at most %d bytes and %d groups in braces",
			maxPattern, maxAlternatives)
	}
	var out strings.Builder
	emit := func(line string) error {
		if out.Len()+len(line) > maxOutput {
			out.WriteString("[more follows; narrow the search]")
			return errOutputFull
		}
		out.WriteString(line + "\n")
		return nil
	}
	omitted := 0
	for _, rootName := range slices.Sorted(maps.Keys(t.roots)) {
		err := walkDir(ctx, t.roots[rootName].FS(), ".", func(name string) error {
			file := rootName + "/" + name
			if !doublestar.MatchUnvalidated(pattern, file) || t.isOthers(rootName, name) {
				return nil
			}
			if _, restricted := restrictionsOf(ctx).restrictedPath(file, asTools...); restricted {
				omitted++
				return nil
			}
			return visit(file, emit)
		})
		if errors.Is(err, errOutputFull) {
			break
		}
		if err != nil {
			return "", err
		}
	}
	found := cmp.Or(out.String(), "Nothing matches.")
	if omitted > 0 {
		found = strings.TrimSuffix(found, "\n") + fmt.Sprintf("\n[files left out by permission rules: %d]", omitted)
	}
	return found, nil
}

// walkDir follows links to folders at the top alone, which is how Kubernetes lays out a volume, and so meets no loop.
// It passes over that layout's hidden folders, and over what cannot be read.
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
