package clients_test

import (
	"encoding/base64"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/test/testbed"
)

var _ = Describe("kubectl harness run --attach", func() {
	BeforeEach(startHarness)

	fileWith := func(name string, data []byte) string {
		path := filepath.Join(GinkgoT().TempDir(), name)
		Expect(os.WriteFile(path, data, 0o600)).To(Succeed())
		return path
	}

	It("sends images and text files, which an export includes", func() {
		image := testbed.PNG(3, 2)
		notes := fileWith("a,b.log", []byte("\xef\xbb\xbffirst\r\nsecond\r\n"))
		Expect(output(0, "", "run", "Look", "--attach", fileWith("chart", image), "--attach", notes)).To(
			And(ContainSubstring("\nfirst\nsecond\n"), ContainSubstring("[3x2]")))

		encoded := base64.StdEncoding.EncodeToString(image)
		Expect(output(0, "", "export")).To(ContainSubstring(encoded))
		Expect(output(0, "", "export", "-o", "markdown")).To(And(
			ContainSubstring("![](data:image/png;base64,"+encoded+")"),
			ContainSubstring("Attached: `a,b.log`\n\n```\nfirst\nsecond\n```")))
	})

	It("names a file that cannot be sent", func() {
		Expect(output(2, "", "run", "Look", "--attach", "absent.png")).To(ContainSubstring("attach absent.png"))
		Expect(output(2, "", "run", "Look", "--attach", fileWith("a.zip", []byte("PK\x03\x04\x00")))).To(
			ContainSubstring(`"a.zip": it is not text`))
	})
})
