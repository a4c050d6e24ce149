package version

import (
	"runtime/debug"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestVersion(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Version")
}

var _ = DescribeTable("The version that Go recorded",
	func(main, dependency debug.Module, wanted string) {
		Expect(recordedIn(&debug.BuildInfo{Main: main, Deps: []*debug.Module{&dependency}})).To(Equal(wanted))
	},
	Entry(
		"is the main module's after go install",
		debug.Module{
			Path:    module,
			Version: "v1.2.0",
		},
		debug.Module{Path: "example.com/a", Version: "v9.0.0"},
		"v1.2.0",
	),
	Entry(
		"is ours in a custom build",
		debug.Module{
			Path:    "example.com/a",
			Version: "v9.0.0",
		},
		debug.Module{Path: module, Version: "v1.2.0"},
		"v1.2.0",
	),
	Entry("is unknown where a directory replaces the module", debug.Module{Path: "example.com/a"},
		debug.Module{Path: module, Version: "v1.2.0", Replace: &debug.Module{Path: "../fork"}}, "(devel)"),
	Entry("is unknown without the module", debug.Module{}, debug.Module{}, "(devel)"),
)
