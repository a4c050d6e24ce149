package filetools

import (
	"context"
	"fmt"
	"slices"

	"github.com/oharness/oharness-operator/internal/filetree"
	"github.com/oharness/oharness-operator/internal/sandbox"
)

// The gate judges a call by the one path or glob that it names. The tools themselves enforce the rules for the rest of
// what the call reaches: the other paths of the same file, and the files that a search finds.

func (t *tools) hasRules() bool { return t.call.Restricted != nil }

// restrictedPath returns a path of a file that a rule keeps from one of the tools, if there is one.
func (t *tools) restrictedPath(file string, aliases []string, asTools ...string) (path string, found bool) {
	if !t.hasRules() {
		return "", false
	}
	for _, alias := range slices.Concat([]string{file}, aliases) {
		path := t.canonical(alias)
		if slices.ContainsFunc(asTools, func(tool string) bool { return t.call.Restricted(tool, path) }) {
			return path, true
		}
	}
	return "", false
}

// aliasesOf returns the paths that lead to a file. With no rule, none matters.
func (t *tools) aliasesOf(ctx context.Context, rootName, name string) (paths []string, err error) {
	if !t.hasRules() {
		return nil, nil
	}
	if rootName == sandboxRoot {
		err = t.inSandbox(ctx, func(ctx context.Context, folder sandbox.Folder) (err error) {
			paths, err = folder.Aliases(ctx, name)
			return err
		})
		return paths, err
	}
	if t.aliases == nil {
		dirs := map[string]string{}
		for rootName, root := range t.roots {
			dirs[rootName] = root.Name()
		}
		t.aliases, err = filetree.FindAliases(ctx, dirs)
		if err != nil {
			return nil, err
		}
	}
	return t.aliases.PathsOf(rootName, name), nil
}

func (t *tools) refuseRestrictedAliases(ctx context.Context, tool, file string) error {
	rootName, name := split(file)
	aliases, err := t.aliasesOf(ctx, rootName, name)
	if err != nil {
		return withPath(file, err)
	}
	if path, found := t.restrictedPath(file, aliases, tool); found {
		return fmt.Errorf("%s is the same file as %s, for which a permission rule holds", file, path)
	}
	return nil
}
