package filetools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/document"
	"github.com/oharness/oharness-operator/internal/filetree"
	"github.com/oharness/oharness-operator/internal/sandbox"
	"github.com/oharness/oharness-operator/plugins/internal/calltool"
	"github.com/oharness/oharness-operator/plugins/internal/person"
)

// sandboxTimeout ends the wait for a sandbox that hangs.
const sandboxTimeout = 2 * time.Minute

// tools is the files as one call sees them.
type tools struct {
	*places

	call   plugin.Call
	caller string
	// roots are those on this host.
	roots map[string]*os.Root
	// aliases are those of roots. They are found when a rule first needs them.
	aliases *filetree.Aliases
	// sandboxAt is where the call's absolute path takes the session's folder to be.
	sandboxAt string
}

// input is that of a tool, with the path or glob that it names.
type input interface{ target() string }

type toolFunc[In input] func(*tools, context.Context, In) (string, error)

// onFile makes a tool that names one file, and refuses it if a rule restricts another path to it.
func onFile[In input](p *places, name, description string, run toolFunc[In], options ...plugin.ToolOption) plugin.Tool {
	guarded := func(t *tools, ctx context.Context, in In) (string, error) {
		if err := t.refuseRestrictedAliases(ctx, name, p.canonical(in.target())); err != nil {
			return "", err
		}
		return run(t, ctx, in)
	}
	tool := calltool.Func(name, description, forCaller(p, guarded), options...)
	tool.Subject = subjectBy[In](p.canonical)
	return tool
}

func onGlob[In input](p *places, name, description string, run toolFunc[In]) plugin.Tool {
	tool := calltool.Func(name, description, forCaller(p, run), plugin.ReadOnly)
	tool.Subject = subjectBy[In](p.canonicalGlob)
	return tool
}

// subjectBy returns what permission rules match, which is the one spelling of an input's target.
func subjectBy[In input](canonical func(string) string) func(json.RawMessage) string {
	return func(raw json.RawMessage) string {
		var in In
		if err := json.Unmarshal(raw, &in); err != nil {
			return ""
		}
		return canonical(in.target())
	}
}

// forCaller has run work on the files of whoever calls it.
func forCaller[In input](p *places, run toolFunc[In]) func(context.Context, plugin.Call, In) (string, error) {
	return func(ctx context.Context, call plugin.Call, in In) (string, error) {
		t, err := p.toolsOf(person.From(ctx), call)
		if err != nil {
			return "", withPath(workspace, err)
		}
		defer t.roots[workspace].Close()
		t.sandboxAt = p.sessionFolder(in.target())
		return run(t, ctx, in)
	}
}

func (p *places) toolsOf(caller string, call plugin.Call) (*tools, error) {
	dir := p.workspaceOf(caller)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	t := &tools{places: p, call: call, caller: caller, roots: map[string]*os.Root{workspace: root}}
	for rootName, other := range p.readOnly {
		t.roots[rootName] = other.Root
	}
	return t, nil
}

// inSandbox does something in the session's folder, for a bounded time.
func (t *tools) inSandbox(ctx context.Context, do func(context.Context, sandbox.Folder) error) error {
	client := t.link.Load()
	if client == nil {
		return errors.New("the sandbox is not available, since the plugin shell is not running")
	}
	ctx, cancel := context.WithTimeout(ctx, sandboxTimeout)
	defer cancel()
	return do(ctx, sandbox.Folder{Client: client, Session: t.call.SessionKey, At: t.sandboxAt})
}

// isOthers reports whether a path of a root leads to what other callers have stored.
func (t *tools) isOthers(rootName, name string) bool {
	root := t.readOnly[rootName]
	return slices.ContainsFunc(t.closedTo(t.caller, root), func(dir string) bool {
		return liesWithin(filepath.Join(root.Name(), name), dir)
	})
}

// locate splits a canonical path, and refuses one that this call cannot reach.
func (t *tools) locate(file string) (rootName, name string, err error) {
	rootName, name = split(file)
	switch {
	case rootName == sandboxRoot:
	case t.roots[rootName] == nil && rootName == project:
		err = errors.New("this agent has no project")
	case t.roots[rootName] == nil:
		err = errors.New("a path must stay within a root. " + t.describeRoots())
	case t.isOthers(rootName, name):
		err = fmt.Errorf("%s is part of the harness's own data", file)
	}
	return rootName, name, err
}

// load returns the bytes of a regular file.
func (t *tools) load(ctx context.Context, file string) (data []byte, err error) {
	rootName, name, err := t.locate(file)
	switch {
	case err != nil:
		return nil, err
	case rootName == sandboxRoot:
		err = t.inSandbox(ctx, func(ctx context.Context, folder sandbox.Folder) (err error) {
			data, err = folder.Read(ctx, name)
			return err
		})
	default:
		data, err = document.ReadFile(t.roots[rootName], name, filetree.MaxFile)
	}
	if errors.Is(err, document.ErrNotRegular) {
		return nil, fmt.Errorf("%s is not a file; files_glob lists a folder", file)
	}
	return data, withPath(file, err)
}

// withPath names the file as the model knows it, and not by its place on the host.
func withPath(file string, err error) error {
	if errors.Is(err, sandbox.ErrUnreachable) {
		err = sandbox.ErrUnreachable
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}
