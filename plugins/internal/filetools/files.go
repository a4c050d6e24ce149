// Package filetools is the plugin files. It is apart from the package files because it takes the link to a sandbox,
// which is no part of the public API.
package filetools

import (
	"errors"

	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins/internal/lenient"
	"github.com/oharness/oharness-operator/plugins/internal/sandboxlink"
)

const (
	readTool = "files_read"
	globTool = "files_glob"
	grepTool = "files_grep"
)

type options struct {
	Shared lenient.Bool `json:"shared"`
}

// Plugin returns files.
func Plugin(link *sandboxlink.Link) plugin.Plugin {
	p := withMounts(link, nil)
	p.ForSettings = func(settings config.Settings) plugin.Plugin { return withMounts(link, settings.Mounts) }
	return p
}

func withMounts(link *sandboxlink.Link, mounts map[string]string) plugin.Plugin {
	return plugin.Define("files", "1.0.0", func(r *plugin.Registrar, o options) error {
		p := &places{
			layout:  layout{hasSandbox: link.Expected(), hasMounts: len(mounts) > 0},
			dataDir: r.DataDir(), shared: bool(o.Shared), link: link, readOnly: map[string]readOnlyRoot{},
		}
		if err := r.OnDispose(p.close); err != nil {
			return err
		}
		if err := p.open(r.ProjectDir(), mounts); err != nil {
			r.Logger().Error("a folder cannot be opened", "error", err.Error())
			return err
		}
		return p.register(r)
	})
}

func (p *places) register(r *plugin.Registrar) error {
	paths := " " + p.describeRoots()
	return errors.Join(
		r.Tool(onFile(p, readTool, "Read a text file."+paths, (*tools).read, plugin.ReadOnly)),
		r.Tool(onFile(p, "files_write", "Create or replace a file, with its folders."+paths, (*tools).write)),
		r.Tool(onFile(p, "files_edit", "Replace an exact piece of a file."+paths, (*tools).edit)),
		r.Tool(onGlob(p, globTool, "List the files that match a pattern."+paths, (*tools).glob)),
		r.Tool(onGlob(p, grepTool, "Find the lines that match a regular expression."+paths, (*tools).grep)))
}
