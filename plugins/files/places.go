package files

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/oharness/oharness-operator/plugins/internal/person"
)

// places knows where each caller's files are. A workspace is open only during a call.
type places struct {
	dataDir string
	// project is nil without one.
	project *os.Root
	// shared gives every caller the token's workspace.
	shared bool
	// dataInProject and projectInData say how the two directories overlap, as they may outside a pod.
	dataInProject, projectInData bool
	// writing keeps two sessions from editing at once.
	writing sync.Mutex
}

func openPlaces(dataDir, projectDir string, shared bool) (*places, error) {
	p := &places{dataDir: dataDir, shared: shared}
	if err := os.MkdirAll(p.workspaceOf(""), 0o700); err != nil {
		return nil, err
	}
	if projectDir == "" {
		return p, nil
	}
	root, err := os.OpenRoot(projectDir)
	if err != nil {
		return nil, err
	}
	p.project = root
	p.dataInProject = liesWithin(dataDir, projectDir)
	p.projectInData = liesWithin(projectDir, dataDir)
	return p, nil
}

func (p *places) close(context.Context) error {
	if p.project == nil {
		return nil
	}
	return p.project.Close()
}

func (p *places) workspaceOf(name string) string {
	if p.shared {
		name = ""
	}
	return filepath.Join(person.Dir(p.dataDir, name), workspace)
}

// closedTo returns the directories that a caller must not reach by way of the project.
func (p *places) closedTo(name string) []string {
	switch {
	case !p.dataInProject && !p.projectInData:
		return nil
	case name == "":
		return []string{person.Parent(p.dataDir)}
	case p.dataInProject:
		return []string{p.dataDir}
	case p.shared:
		return []string{person.Parent(p.dataDir)}
	default:
		return []string{person.Parent(p.dataDir), p.workspaceOf("")}
	}
}

// tools is the files as one call sees them.
type tools struct {
	roots   map[string]*os.Root
	closed  []string
	writing *sync.Mutex
}

func (p *places) toolsOf(ctx context.Context) (*tools, error) {
	name := person.From(ctx)
	dir := p.workspaceOf(name)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, withoutHostPath(workspace, err)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, withoutHostPath(workspace, err)
	}
	t := &tools{roots: map[string]*os.Root{workspace: root}, closed: p.closedTo(name), writing: &p.writing}
	if p.project != nil {
		t.roots[project] = p.project
	}
	return t, nil
}

func (t *tools) close() { _ = t.roots[workspace].Close() } // A directory has nothing to flush.

// forCaller returns a tool's function that works on the files of whoever calls it.
func forCaller[In any](
	p *places, run func(*tools, context.Context, In) (string, error),
) func(context.Context, In) (string, error) {
	return func(ctx context.Context, in In) (string, error) {
		t, err := p.toolsOf(ctx)
		if err != nil {
			return "", err
		}
		defer t.close()
		return run(t, ctx, in)
	}
}

// isOthers reports whether a path of a root leads to what other callers have stored.
func (t *tools) isOthers(rootName, name string) bool {
	return rootName == project && slices.ContainsFunc(t.closed, func(dir string) bool {
		return liesWithin(filepath.Join(t.roots[project].Name(), name), dir)
	})
}

// liesWithin reports whether a path, which need not exist, leads to dir or into it. It compares the directories and not
// their names, whose letter case may not count.
func liesWithin(path, dir string) bool {
	wanted, err := os.Stat(dir)
	if err != nil {
		return false
	}
	for path = realPath(path); ; path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, wanted) {
			return true
		}
		if path == filepath.Dir(path) {
			return false
		}
	}
}
