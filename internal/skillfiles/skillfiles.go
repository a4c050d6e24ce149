// Package skillfiles finds what is copied of a skill's folder, be it out of an image or into a sandbox.
package skillfiles

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Walker walks the folders of skills. Its limits hold for all its walks together.
type Walker struct {
	// Root is a path that [Resolve] has returned. Nothing outside it is visited.
	Root       string
	MaxBytes   int64
	MaxEntries int
	// Log hears of the links and special files that are left out.
	Log *slog.Logger

	bytes   int64
	entries int
}

// Entry is a regular file or a folder.
type Entry struct {
	// Name is its place in the copy, where the skill's own folder is ".".
	Name string
	// Path is where it is read, and holds no link.
	Path string
	Info fs.FileInfo
}

// Walk visits a folder, and then all that it holds. A link is visited as what it leads to.
func (w *Walker) Walk(folder string, visit func(Entry) error) error {
	return w.walk(".", folder, nil, visit)
}

// Bytes returns the size of the files so far.
func (w *Walker) Bytes() int64 { return w.bytes }

// walk gets as parents the folders that are being walked.
func (w *Walker) walk(name, path string, parents []string, visit func(Entry) error) error {
	w.entries++
	if w.entries > w.MaxEntries {
		return fmt.Errorf("the copy would have more than the limit of %d files and folders", w.MaxEntries)
	}
	resolved, err := filepath.EvalSymlinks(path)
	if w.isDeniedWithin(err) {
		return err
	}
	isLoop := slices.ContainsFunc(parents, func(parent string) bool { return IsWithin(parent, resolved) })
	if err != nil || isLoop || !IsWithin(resolved, w.Root) {
		w.Log.Warn("a link is left out, since it leads nowhere, in a circle or out of the folder", "path", path)
		return nil
	}
	info, err := os.Stat(resolved)
	entry := Entry{Name: name, Path: resolved, Info: info}
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return w.walkFolder(entry, append(parents, resolved), visit)
	case !info.Mode().IsRegular():
		w.Log.Warn("a special file is left out", "path", path)
		return nil
	}
	w.bytes += info.Size()
	if w.bytes > w.MaxBytes {
		return fmt.Errorf("the copy would be larger than the limit of %d MiB", w.MaxBytes>>20)
	}
	return visit(entry)
}

// isDeniedWithin tells a part of the skills that cannot be read from a link to such a place elsewhere.
func (w *Walker) isDeniedWithin(err error) bool {
	failed, ok := errors.AsType[*fs.PathError](err)
	return ok && errors.Is(err, fs.ErrPermission) && IsWithin(failed.Path, w.Root)
}

func (w *Walker) walkFolder(folder Entry, parents []string, visit func(Entry) error) error {
	children, err := os.ReadDir(folder.Path)
	if err != nil {
		return err
	}
	if err := visit(folder); err != nil {
		return err
	}
	for _, child := range children {
		name := child.Name()
		// A clone's .git may hold the credential of its remote. The kubelet keeps a volume's files in folders that
		// begin with two dots, and links to them.
		if name == ".git" || strings.HasPrefix(name, "..") {
			continue
		}
		err := w.walk(filepath.Join(folder.Name, name), filepath.Join(folder.Path, name), parents, visit)
		if err != nil {
			return err
		}
	}
	return nil
}

// Resolve returns a path as an absolute one that holds no link.
func Resolve(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

// IsWithin reports whether a path is dir or lies below it, by their names alone.
func IsWithin(path, dir string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}
