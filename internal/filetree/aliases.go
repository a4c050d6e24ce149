package filetree

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Links can lead in circles, and so give a file endless paths. These bounds are far beyond any that a rule would name.
const (
	maxLinksInPath = 4
	maxAliases     = 1024
)

// Aliases knows the paths that lead to one and the same file, through symbolic links, hard links, or roots that
// overlap.
type Aliases struct {
	// dirs are the roots' real places on the host. So are the paths below.
	dirs  map[string]string
	links []link
	files map[fileStamp][]hostFile
}

type link struct{ path, target string }

type hostFile struct {
	path string
	info fs.FileInfo
}

// fileStamp is the same for all paths of a file, and seldom for two files.
type fileStamp struct{ size, modified int64 }

func stampOf(info fs.FileInfo) fileStamp { return fileStamp{info.Size(), info.ModTime().UnixNano()} }

// FindAliases reads the directories of roots, which are given by the roots' names. It passes over what cannot be read,
// which no tool can reach either.
func FindAliases(ctx context.Context, dirs map[string]string) (*Aliases, error) {
	a := &Aliases{dirs: map[string]string{}, files: map[fileStamp][]hostFile{}}
	for rootName, given := range dirs {
		dir, err := filepath.EvalSymlinks(given)
		if err != nil {
			return nil, err
		}
		a.dirs[rootName] = dir
		err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, unreadable error) error {
			if unreadable == nil {
				a.add(path, entry)
			}
			return ctx.Err()
		})
		if err != nil {
			return nil, err
		}
	}
	return a, nil
}

func (a *Aliases) add(path string, entry fs.DirEntry) {
	if entry.Type()&fs.ModeSymlink != 0 {
		a.links = append(a.links, link{path, RealPath(path)})
		return
	}
	info, err := entry.Info()
	if err == nil && info.Mode().IsRegular() {
		a.files[stampOf(info)] = append(a.files[stampOf(info)], hostFile{path, info})
	}
}

// RealPath resolves the links of a path, as far as it exists.
func RealPath(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(RealPath(parent), filepath.Base(path))
	}
	return path
}

// PathsOf returns the paths of a file, each beginning with the name of a root. The file need not exist.
func (a *Aliases) PathsOf(rootName, name string) (names []string) {
	if a.dirs[rootName] == "" {
		return nil
	}
	for _, path := range a.throughLinks(a.hardLinks(RealPath(filepath.Join(a.dirs[rootName], name)))) {
		for rootName, dir := range a.dirs {
			if rest, within := cutDir(dir, path); within {
				names = append(names, rootName+filepath.ToSlash(rest))
			}
		}
	}
	return names
}

// hardLinks also finds the spelling that a file has where letter case does not count.
func (a *Aliases) hardLinks(path string) []string {
	paths := []string{path}
	info, err := os.Stat(path)
	if err != nil {
		return paths
	}
	for _, other := range a.files[stampOf(info)] {
		if other.path != path && os.SameFile(info, other.info) {
			paths = append(paths, other.path)
		}
	}
	return paths
}

// throughLinks adds to real paths those that reach them by symbolic links.
func (a *Aliases) throughLinks(paths []string) []string {
	newest := paths
	for range maxLinksInPath {
		known := len(paths)
		for _, path := range newest {
			for _, l := range a.links {
				rest, within := cutDir(l.target, path)
				if within && len(paths) < maxAliases && !slices.Contains(paths, l.path+rest) {
					paths = append(paths, l.path+rest)
				}
			}
		}
		newest = paths[known:]
	}
	return paths
}

// cutDir returns what follows dir in a path that is dir or lies within it.
func cutDir(dir, path string) (rest string, within bool) {
	rest, within = strings.CutPrefix(path, dir)
	return rest, within && (rest == "" || rest[0] == filepath.Separator)
}
