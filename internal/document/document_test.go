package document_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/internal/document"
)

func TestDocument(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Document")
}

func utf16LE(ascii string) string {
	encoded := []byte{0xff, 0xfe}
	for _, c := range []byte(ascii) {
		encoded = append(encoded, c, 0)
	}
	return string(encoded)
}

var _ = Describe("A config document", func() {
	DescribeTable("gives the same bytes however it was saved", func(text string) {
		Expect(document.Object([]byte(text))).To(BeEquivalentTo(`{"key":"a/b","n":12345678901234567}`))
	},
		Entry("clean", `{"key":"a/b","n":12345678901234567}`),
		Entry("a byte order mark, CRLF, tabs and escapes", "\ufeff\r\n{\r\n\t\"n\": 12345678901234567,\r\n\t\"key\": \"\\u0061\\/b\"\r\n}\r\n"),
		Entry("YAML", "\ufeff---\r\n# note\r\nkey: a/b\r\n\r\n\"n\": 12345678901234567\r\n"),
		Entry("UTF-16, as PowerShell writes it", utf16LE(`{"key": "a/b", "n": 12345678901234567}`)),
	)

	DescribeTable("is the empty object when it says nothing", func(text string) {
		Expect(document.Object([]byte(text))).To(BeEquivalentTo("{}"))
	}, Entry(nil, ""), Entry(nil, "\ufeff\r\n"), Entry(nil, "# nothing yet\n"))

	DescribeTable("is refused without being quoted", func(text, message string) {
		Expect(document.Object([]byte(text))).Error().To(MatchError(And(ContainSubstring(message), Not(ContainSubstring("hunter2")))))
	},
		Entry("broken YAML", "a: 1\nkey: hunter2: x\n", "line 2"),
		Entry("YAML indented with a tab", "a:\n\tkey: hunter2\n", "not tabs"),
		Entry("a repeated key", "hunter2: 1\nhunter2: 2\n", "sets a key twice (line 2)"),
		Entry("an unknown alias", "key: *hunter2\n", "neither JSON nor YAML"),
		Entry("a bare value", "key=hunter2", "not a JSON or YAML mapping"),
		Entry("a list", `["hunter2"]`, "not a JSON or YAML mapping"),
	)
})
