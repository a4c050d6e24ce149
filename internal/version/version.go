// Package version tells which release of the project a program was built from.
package version

import (
	"cmp"
	"runtime/debug"

	"github.com/spf13/cobra"
)

const (
	module = "github.com/oharness/oharness-operator"
	// unknown is what Go itself records when it knows no version.
	unknown = "(devel)"
)

// stamped is set by the linker, in the Makefile and the Dockerfile.
var stamped string

// String returns the version that the build was given, or else the one that Go recorded.
func String() string {
	if stamped != "" {
		return stamped
	}
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return unknown
	}
	return recordedIn(info)
}

// recordedIn also looks among the dependencies, because in a custom build the main module is somebody else's.
func recordedIn(info *debug.BuildInfo) string {
	for _, m := range append([]*debug.Module{&info.Main}, info.Deps...) {
		if m.Path == module {
			return cmp.Or(cmp.Or(m.Replace, m).Version, unknown)
		}
	}
	return unknown
}

// AddFlag gives a program --version. Left to itself, cobra would also take -v, which in Kubernetes means verbosity.
func AddFlag(root *cobra.Command) {
	root.Version = String()
	root.Flags().Bool("version", false, "print the version")
}
