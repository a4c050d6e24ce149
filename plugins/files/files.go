// Package files is the plugin files: tools that read the project, and read and write a workspace in the data directory.
// Each caller has a workspace of their own. No path and no link leads out of the two.
package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/document"
	"github.com/oharness/oharness-operator/plugins/internal/lenient"
)

const (
	workspace = "workspace"
	project   = "project"
	readTool  = "files_read"
	globTool  = "files_glob"
	grepTool  = "files_grep"
	// maxFile is the size of a file that can be read, changed or searched.
	maxFile = 8 << 20
)

type config struct {
	Shared lenient.Bool `json:"shared"`
}

// Plugin returns files.
func Plugin() plugin.Plugin {
	return plugin.Define("files", "1.0.0", func(r *plugin.Registrar, c config) error {
		p, err := openPlaces(r.DataDir(), r.ProjectDir(), bool(c.Shared))
		if err != nil {
			return err
		}
		return errors.Join(r.OnDispose(p.close), p.register(r))
	})
}

func (p *places) register(r *plugin.Registrar) error {
	const paths = ` A path starts with "workspace/" or, for reading only, "project/".`
	return errors.Join(
		r.Tool(plugin.Func(readTool, "Read a text file."+paths,
			forCaller(p, (*tools).read), plugin.ReadOnly, p.refuseRestrictedAliases)),
		r.Tool(plugin.Func("files_write", "Create or replace a file, with its folders."+paths,
			forCaller(p, (*tools).write), p.refuseRestrictedAliases)),
		r.Tool(plugin.Func("files_edit", "Replace an exact piece of a file."+paths,
			forCaller(p, (*tools).edit), p.refuseRestrictedAliases)),
		r.Tool(plugin.Func(globTool, "List the files that match a pattern."+paths,
			forCaller(p, (*tools).glob), plugin.ReadOnly, p.withRestrictions)),
		r.Tool(plugin.Func(grepTool, "Find the lines that match a regular expression."+paths,
			forCaller(p, (*tools).grep), plugin.ReadOnly, p.withRestrictions)))
}

// volumeFolder is where the kubelet keeps the files of a volume, to which the names at its top are links.
var volumeFolder = regexp.MustCompile(`^project(?:/\.\.(?:data|[0-9][0-9_.]*))+(/|$)`)

// canonical gives each path one spelling, so that no other spelling gets around a permission rule. A relative path that
// names no root is in the workspace.
func canonical(given string) string {
	clean := volumeFolder.ReplaceAllString(path.Clean(given), "project$1")
	if root, _, _ := strings.Cut(clean, "/"); root == workspace || root == project || root == ".." || root == "" {
		return clean
	}
	return path.Join(workspace, clean)
}

func (t *tools) locate(given string) (root *os.Root, name string, err error) {
	rootName, name, _ := strings.Cut(canonical(given), "/")
	root = t.roots[rootName]
	if root == nil && rootName == project {
		return nil, "", errors.New("this agent has no project")
	}
	if root == nil {
		return nil, "", errors.New(`a path must stay within "workspace/" or "project/"`)
	}
	if t.isOthers(rootName, name) {
		return nil, "", fmt.Errorf("%s is part of the harness's own data", canonical(given))
	}
	return root, path.Clean(name), nil
}

// load returns the bytes of a regular file.
func (t *tools) load(given string) ([]byte, error) {
	root, name, err := t.locate(given)
	if err != nil {
		return nil, err
	}
	data, err := document.ReadFile(root, name, maxFile)
	if errors.Is(err, document.ErrNotRegular) {
		return nil, fmt.Errorf("%s is not a file; files_glob lists a folder", canonical(given))
	}
	return data, withoutHostPath(given, err)
}

// withoutHostPath names the file as the model knows it, and not by its place on the host.
func withoutHostPath(given string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	if err != nil {
		return fmt.Errorf("%s: %w", canonical(given), err)
	}
	return nil
}
