// Package files is the plugin files: tools that read the project and the mounts, and read and write a workspace in the
// data directory. Each caller has a workspace of their own. No path and no link leads out of these.
package files

import (
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins/internal/filetools"
	"github.com/oharness/oharness-operator/plugins/internal/sandboxlink"
)

// Plugin returns files. Only the one that the package plugins adds also works on the files in the sandbox of shell.
func Plugin() plugin.Plugin { return filetools.Plugin(new(sandboxlink.Link)) }
