// Package release gives tests the source and the programs of earlier releases, from git history.
package release

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const commitFile = "commit"

// Release is a commit to which later ones stay compatible.
type Release struct {
	// Name is its tag, or its abbreviated commit.
	Name   string
	Commit string

	root string
}

func fixturesOf(root string) string { return filepath.Join(root, "test", "compat", "releases") }

// All returns the releases that are frozen in the project at root.
func All(root string) ([]Release, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(fixturesOf(root))
	if err != nil {
		return nil, fmt.Errorf("list the releases: %w", err)
	}
	var all []Release
	for _, entry := range entries {
		commit, err := os.ReadFile(filepath.Join(fixturesOf(root), entry.Name(), commitFile))
		if err != nil {
			return nil, fmt.Errorf("release %s is incomplete; remove and freeze it again: %w", entry.Name(), err)
		}
		all = append(all, Release{Name: entry.Name(), Commit: strings.TrimSpace(string(commit)), root: root})
	}
	return all, nil
}

// Resolve returns the release that a tag or commit names, frozen or not.
func Resolve(ctx context.Context, root, name string) (Release, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return Release{}, err
	}
	if name != filepath.Base(name) {
		return Release{}, fmt.Errorf("%q is not a tag or commit without a slash", name)
	}
	commit, err := run(ctx, root, "git", "rev-parse", "--verify", "--end-of-options", name+"^{commit}")
	return Release{Name: name, Commit: strings.TrimSpace(commit), root: root}, err
}

// Fixtures returns the directory of what the release's programs wrote.
func (r Release) Fixtures() string { return filepath.Join(fixturesOf(r.root), r.Name) }

// Seal declares the fixtures complete, and so adds the release to [All].
func (r Release) Seal() error {
	return os.WriteFile(filepath.Join(r.Fixtures(), commitFile), []byte(r.Commit+"\n"), 0o644)
}

// Source returns a directory with the release's files. It is kept under bin/tools, where a caller may cache what it
// derives from them.
func (r Release) Source(ctx context.Context) (string, error) {
	tools := filepath.Join(r.root, "bin", "tools")
	source := filepath.Join(tools, "release-"+r.Commit)
	if exists(source) {
		return source, nil
	}
	if err := os.MkdirAll(tools, 0o755); err != nil {
		return "", err
	}
	scratch, err := os.MkdirTemp(tools, ".release-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	archive := filepath.Join(scratch, "source.tar")
	if _, err := run(ctx, r.root, "git", "archive", "--prefix=source/", "--output="+archive, r.Commit); err != nil {
		return "", fmt.Errorf("read release %s; a shallow clone needs git fetch --unshallow: %w", r.Name, err)
	}
	if _, err := run(ctx, scratch, "tar", "-xf", archive); err != nil {
		return "", err
	}
	// Another suite may have got there first, which is as good.
	if err := os.Rename(filepath.Join(scratch, "source"), source); err != nil && !exists(source) {
		return "", err
	}
	return source, nil
}

// Build returns the path of one of the release's programs, such as "oharness", built as it was shipped.
func (r Release) Build(ctx context.Context, program string) (string, error) {
	source, err := r.Source(ctx)
	if err != nil {
		return "", err
	}
	path := filepath.Join(source, "bin", program)
	_, err = run(ctx, source,
		"go", "build", "-buildvcs=false", "-trimpath", "-ldflags=-s -w", "-o", path, "./cmd/"+program)
	return path, err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func run(ctx context.Context, dir, program string, args ...string) (string, error) {
	var complaints bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "CGO_ENABLED=0")
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), err, &complaints)
	}
	return string(out), nil
}
