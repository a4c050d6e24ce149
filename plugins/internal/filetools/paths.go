package filetools

import (
	"cmp"
	"path"
	"strings"

	"github.com/oharness/oharness-operator/internal/lazy"
	"github.com/oharness/oharness-operator/internal/sandbox"
)

// The roots. Each mount is a root of its own below mountsFolder.
const (
	workspace    = "workspace"
	project      = "project"
	sandboxRoot  = sandbox.FilesRoot
	mountsFolder = "mounts"
)

// volumeFolder is where the kubelet keeps the files of a volume, to which the names at its top are links.
var volumeFolder = lazy.Regexp(`^(project|mounts/[^/]+)(?:/\.\.(?:data|[0-9][0-9_.]*))+(/|$)`)

// layout says which roots there are beside the workspace and the project. Without them, their names are plain folders.
type layout struct {
	hasSandbox, hasMounts bool
}

// canonical gives each path one spelling, so that no other spelling gets around a permission rule. A relative path that
// names no root is in the sandbox, or else in the workspace.
func (l layout) canonical(given string) string {
	clean := path.Clean(given)
	if folder := l.sessionFolder(clean); folder != "" {
		return sandboxRoot + strings.TrimPrefix(clean, folder)
	}
	first, _, _ := strings.Cut(clean, "/")
	switch {
	case first == project, first == mountsFolder && l.hasMounts:
		return volumeFolder().ReplaceAllString(clean, "$1$2")
	case first == workspace, first == "..", first == "", first == sandboxRoot && l.hasSandbox:
		return clean
	case l.hasSandbox:
		return path.Join(sandboxRoot, clean)
	}
	return path.Join(workspace, clean)
}

func (l layout) canonicalGlob(pattern string) string {
	pattern = cmp.Or(pattern, "**")
	if strings.HasPrefix(pattern, "**") {
		return pattern
	}
	return l.canonical(pattern)
}

// sessionFolder returns the start of an absolute path that has the form of a session's folder in the sandbox, or "".
// A rule's subject is made without knowing the session, so it is the sandbox that checks whose folder this is.
func (l layout) sessionFolder(given string) string {
	const sessions = "/sessions/"
	parent, rest, found := strings.Cut(path.Clean(given), sessions)
	if !l.hasSandbox || !found || !path.IsAbs(given) {
		return ""
	}
	session, _, _ := strings.Cut(rest, "/")
	return parent + sessions + session
}

// split parts a canonical path into the name of its root and its name there.
func split(file string) (rootName, name string) {
	rootName, name, _ = strings.Cut(file, "/")
	if rootName == mountsFolder {
		mount, rest, _ := strings.Cut(name, "/")
		return mountsFolder + "/" + mount, path.Clean(rest)
	}
	return rootName, path.Clean(name)
}
