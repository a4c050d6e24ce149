package filetools

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/oharness/oharness-operator/internal/filetree"
	"github.com/oharness/oharness-operator/plugins/internal/person"
	"github.com/oharness/oharness-operator/plugins/internal/sandboxlink"
)

// places knows where each caller's files are. A workspace is open only during a call.
type places struct {
	layout

	dataDir string
	// readOnly holds the project and the mounts, by the names of their roots.
	readOnly map[string]readOnlyRoot
	link     *sandboxlink.Link
	// shared gives every caller the token's workspace.
	shared bool
	// writing keeps two sessions from editing a workspace at once.
	writing sync.Mutex
}

type readOnlyRoot struct {
	*os.Root

	// holdsData and liesInData say how it overlaps with the data directory, as it may outside a pod.
	holdsData, liesInData bool
}

func (p *places) open(projectDir string, mounts map[string]string) error {
	if err := os.MkdirAll(p.workspaceOf(""), 0o700); err != nil {
		return err
	}
	dirs := map[string]string{}
	if projectDir != "" {
		dirs[project] = projectDir
	}
	for name, dir := range mounts {
		dirs[mountsFolder+"/"+name] = dir
	}
	for rootName, dir := range dirs {
		root, err := os.OpenRoot(dir)
		if err != nil {
			return err
		}
		p.readOnly[rootName] = readOnlyRoot{root, liesWithin(p.dataDir, dir), liesWithin(dir, p.dataDir)}
	}
	return nil
}

func (p *places) close(context.Context) (err error) {
	for _, root := range p.readOnly {
		err = errors.Join(err, root.Close())
	}
	return err
}

// describeRoots tells the model which paths there are.
func (p *places) describeRoots() string {
	text := `A path starts with "workspace/"`
	if p.hasSandbox {
		text = `A path starts with "sandbox/" (the default, and the folder in which shell commands start), ` +
			`with "workspace/" (kept across sessions, and out of the shell's reach)`
	}
	var readOnly []string
	for _, rootName := range slices.Sorted(maps.Keys(p.readOnly)) {
		readOnly = append(readOnly, strconv.Quote(rootName+"/"))
	}
	if len(readOnly) > 0 {
		text += " or, for reading only, " + strings.Join(readOnly, " or ")
	}
	return text + "."
}

func (p *places) workspaceOf(name string) string {
	if p.shared {
		name = ""
	}
	return filepath.Join(person.Dir(p.dataDir, name), workspace)
}

// closedTo returns the directories that a caller must not reach by way of a read-only root.
func (p *places) closedTo(name string, root readOnlyRoot) []string {
	switch {
	case !root.holdsData && !root.liesInData:
		return nil
	case name == "":
		return []string{person.Parent(p.dataDir)}
	case root.holdsData:
		return []string{p.dataDir}
	case p.shared:
		return []string{person.Parent(p.dataDir)}
	default:
		return []string{person.Parent(p.dataDir), p.workspaceOf("")}
	}
}

// liesWithin reports whether a path, which need not exist, leads to dir or into it. It compares the directories and not
// their names, whose letter case may not count.
func liesWithin(path, dir string) bool {
	wanted, err := os.Stat(dir)
	if err != nil {
		return false
	}
	for path = filetree.RealPath(path); ; path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, wanted) {
			return true
		}
		if path == filepath.Dir(path) {
			return false
		}
	}
}
