package filetools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/oharness/oharness-operator/internal/document"
	"github.com/oharness/oharness-operator/internal/filetree"
	"github.com/oharness/oharness-operator/internal/sandbox"
)

const (
	maxPattern = 1024
	// maxAlternatives bounds the groups of a glob, each of which multiplies the work of matching it.
	maxAlternatives = 4
)

var errOutputFull = errors.New("the output is full")

type globInput struct {
	Pattern string `json:"pattern" jsonschema:"Such as docs/**/*.md; one that starts with ** covers all roots"`
}

func (in globInput) target() string { return in.Pattern }

func (t *tools) glob(ctx context.Context, in globInput) (string, error) {
	s := &search{tools: t, pattern: t.canonicalGlob(in.Pattern), asTools: []string{globTool}}
	return s.run(ctx)
}

type grepInput struct {
	Pattern string `json:"pattern"        jsonschema:"A regular expression in RE2 syntax"`

	Glob string `json:"glob,omitempty" jsonschema:"The files to search, such as docs/**/*.md; leave out for all"`
}

func (in grepInput) target() string { return in.Glob }

func (t *tools) grep(ctx context.Context, in grepInput) (string, error) {
	if len(in.Pattern) > maxPattern {
		return "", fmt.Errorf("a pattern has at most %d bytes", maxPattern)
	}
	wanted, err := regexp.Compile(in.Pattern)
	if err != nil {
		return "", err
	}
	s := &search{tools: t, pattern: t.canonicalGlob(in.Glob), wanted: wanted, asTools: []string{grepTool, readTool}}
	return s.run(ctx)
}

// search lists the files that match a glob, in order, or else their lines that are wanted. It leaves out the files that
// a permission rule keeps from one of the tools.
type search struct {
	*tools

	pattern string
	wanted  *regexp.Regexp
	asTools []string

	out     strings.Builder
	omitted int
}

func (s *search) run(ctx context.Context) (string, error) {
	tooComplex := len(s.pattern) > maxPattern || strings.Count(s.pattern, "{") > maxAlternatives
	if tooComplex || !doublestar.ValidatePattern(s.pattern) {
		return "", fmt.Errorf("the glob must be well formed, with at most %d bytes and %d groups in braces",
			maxPattern, maxAlternatives)
	}
	var notes string
	for _, rootName := range s.rootNames() {
		err := s.searchRoot(ctx, rootName)
		if errors.Is(err, errOutputFull) {
			break
		}
		if err == nil {
			continue
		}
		// The other roots can be searched while the sandbox is down.
		if ctx.Err() != nil || !strings.HasPrefix(s.pattern, "**") || rootName != sandboxRoot {
			return "", withPath(rootName, err)
		}
		notes = fmt.Sprintf("\n[the search is incomplete: %v]", withPath(rootName, err))
	}
	if s.omitted > 0 {
		notes += fmt.Sprintf("\n[files left out by permission rules: %d]", s.omitted)
	}
	found := cmp.Or(s.out.String(), "Nothing matches.")
	if notes != "" {
		found = strings.TrimSuffix(found, "\n") + notes
	}
	return found, nil
}

// rootNames returns the roots in which the glob can match, beginning with the sandbox.
func (s *search) rootNames() []string {
	names := slices.Sorted(maps.Keys(s.roots))
	if s.hasSandbox {
		names = slices.Insert(names, 0, sandboxRoot)
	}
	return slices.DeleteFunc(names, func(name string) bool { return !filetree.MayMatchBelow(s.pattern, name) })
}

func (s *search) searchRoot(ctx context.Context, rootName string) error {
	if rootName == sandboxRoot {
		return s.inSandbox(ctx, s.searchSandbox)
	}
	root := s.roots[rootName]
	return filetree.Walk(ctx, root.FS(), rootName, s.pattern, func(name string) error {
		if s.isOthers(rootName, name) {
			return nil
		}
		aliases, err := s.aliasesOf(ctx, rootName, name)
		if err != nil {
			return err
		}
		return s.add(rootName+"/"+name, aliases, func(yield func(string) bool) {
			data, _ := document.ReadFile(root, name, filetree.MaxFile) // What cannot be read has no lines.
			filetree.MatchingLines(data, s.wanted)(yield)
		})
	})
}

// searchSandbox has the sandbox read the files, and applies the rules to what it finds.
func (s *search) searchSandbox(ctx context.Context, folder sandbox.Folder) error {
	query := sandbox.FileSearch{Glob: s.pattern, Lines: s.wanted, Aliases: s.hasRules()}
	return folder.Search(ctx, query, func(found sandbox.FoundFile) error {
		return s.add(sandboxRoot+"/"+found.Name, found.Paths, slices.Values(found.Lines))
	})
}

func (s *search) add(file string, aliases []string, lines iter.Seq[string]) error {
	if _, restricted := s.restrictedPath(file, aliases, s.asTools...); restricted {
		s.omitted++
		return nil
	}
	if s.wanted == nil {
		return s.emit(file)
	}
	for line := range lines {
		if err := s.emit(file + ":" + line); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) emit(line string) error {
	if s.out.Len()+len(line) > filetree.MaxOutput {
		s.out.WriteString("[more follows; narrow the search]")
		return errOutputFull
	}
	s.out.WriteString(line + "\n")
	return nil
}
