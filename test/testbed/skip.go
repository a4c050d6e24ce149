package testbed

import (
	"fmt"
	"os"

	"github.com/onsi/ginkgo/v2"
)

// SkipForLackOf skips a spec that needs something from outside the repository, and says so on standard error. go test
// hides the output of a package that passes, so where REQUIRE_FIXTURES is set, as it is in CI, the spec fails instead.
func SkipForLackOf(fixture string) {
	ginkgo.GinkgoHelper()
	if os.Getenv("REQUIRE_FIXTURES") != "" {
		ginkgo.Fail("REQUIRE_FIXTURES is set, and this spec needs " + fixture)
	}
	fmt.Fprintf(os.Stderr, "\nSKIPPED: %q needs %s\n", ginkgo.CurrentSpecReport().FullText(), fixture)
	ginkgo.Skip("it needs " + fixture)
}
