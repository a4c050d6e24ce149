package harness_test

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = DescribeTable("The manual warns of what the host cannot promise", func(page, warning string) {
	text, err := os.ReadFile(filepath.Join("..", "docs", page))
	Expect(err).NotTo(HaveOccurred())
	Expect(strings.Join(strings.Fields(string(text)), " ")).To(ContainSubstring(warning))
},
	Entry("a sandbox", "tasks/writing-plugins.md", "rights of its process"),
	Entry("an end to code that ignores its bound", "tasks/writing-plugins.md", "may run on"),
	Entry("audit events without paths", "reference/plugins.md", "may hold paths or arguments"),
	Entry("a complete audit trail", "reference/plugins.md", "best effort, so do not rely on it as a compliance record"),
)
