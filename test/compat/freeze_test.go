//go:build compat

package compat_test

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/test/compat/release"
)

var _ = It("Freezing records what a release's programs offer and write", Label("freeze"), func(ctx context.Context) {
	if os.Getenv("RELEASE") == "" {
		Skip("RELEASE names no tag or commit")
	}
	r := must(release.Resolve(ctx, root, os.Getenv("RELEASE")))
	Expect(r.Fixtures()).NotTo(BeAnExistingFile(), "the release is frozen already, and its fixtures never change")
	source := must(r.Source(ctx))
	released := programsOf(ctx, r)
	dir := GinkgoT().TempDir()

	save(commandsOf(ctx, released), dir, commandsFile)

	declared := declaredRoutes(source)
	Expect(declared).To(And(HaveKey("harness"), HaveKey("gateway")))
	Expect(unservedRoutes(ctx, released, declared)).To(BeEmpty())
	save(declared, dir, routesFile)

	writeData(ctx, released, dir)

	manifests := samplesOf(source)
	Expect(os.WriteFile(filepath.Join(dir, manifestsFile), []byte(manifests), 0o644)).To(Succeed())
	c := startCluster(ctx, source)
	c.apply(ctx, "samples", manifests)
	c.startOperator(ctx, released)
	save(c.renderings(ctx, "samples"), dir, revisionsFile)

	tidyFixtures(dir)
	copyDir(r.Fixtures(), dir)
	Expect(r.Seal()).To(Succeed())
})

// tidyFixtures drops SQLite's shared memory and the reserve of space, which a harness makes anew, and makes sure that
// no file names a local directory.
func tidyFixtures(dir string) {
	project := must(filepath.Abs(root))
	Expect(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if strings.HasSuffix(path, "-shm") || strings.HasSuffix(path, ".reserve") {
			return os.Remove(path)
		}
		content := string(must(os.ReadFile(path)))
		Expect(content).NotTo(Or(ContainSubstring(os.TempDir()+"/"), ContainSubstring(project+"/")), path)
		return nil
	})).To(Succeed())
}
