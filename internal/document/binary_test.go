package document_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/internal/document"
)

var _ = Describe("A file", func() {
	DescribeTable("is text", func(data string) {
		Expect(document.CheckText("f", []byte(data))).To(Succeed())
	},
		Entry("when empty", ""),
		Entry("in UTF-16", utf16LE("notes\r\n")),
		Entry("in Windows-1252", "caf\xe9"),
		Entry("when it begins like a bitmap", "BMI is a ratio"),
		Entry("with control characters", "\x1b[1mbold\x08"),
	)

	DescribeTable("is binary", func(data, mediaType string) {
		Expect(document.CheckText("f", []byte(data))).To(MatchError(ContainSubstring("binary file (" + mediaType)))
	},
		Entry("a PDF in ASCII", "%PDF-1.4\n1 0 obj\n", "application/pdf"),
		Entry("an image", "\x89PNG\r\n\x1a\n", "image/png"),
		Entry("an office document", "PK\x03\x04\x14\x00", "application/zip"),
		Entry("data after a long header", strings.Repeat("header\n", 100)+"\x00", "application/octet-stream"),
	)
})
