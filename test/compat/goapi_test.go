//go:build compat

package compat_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/test/compat/breaks"
	"github.com/oharness/oharness-operator/test/compat/release"
)

const module = "github.com/oharness/oharness-operator"

// Conditions, reasons and error codes are exported constants, whose values apidiff compares.
func describeGoAPI(r release.Release) {
	It("the Go API keeps its names, conditions, reasons and error codes", Label("go"), func(ctx context.Context) {
		changes := apidiff(ctx, root, "-m", "-incompatible", exportedAPI(ctx, r), module)
		Expect(breaks.InGoAPI(module, changes)).To(BeEmpty())
	})
}

// exportedAPI returns the file that describes a release's API. It is cached for each version of apidiff.
func exportedAPI(ctx context.Context, r release.Release) string {
	path := filepath.Join(filepath.Dir(os.Getenv("APIDIFF")), r.Commit+".api")
	if _, err := os.Stat(path); err == nil {
		return path
	}
	apidiff(ctx, must(r.Source(ctx)), "-m", "-w", path+".partial", module)
	Expect(os.Rename(path+".partial", path)).To(Succeed())
	return path
}

func apidiff(ctx context.Context, dir string, args ...string) string {
	GinkgoHelper()
	Expect(os.Getenv("APIDIFF")).NotTo(BeEmpty(), "APIDIFF is not set; make compat installs the tool and sets it")
	cmd := exec.CommandContext(ctx, os.Getenv("APIDIFF"), args...)
	cmd.Dir = dir
	cmd.Stderr = GinkgoWriter
	return string(must(cmd.Output()))
}
