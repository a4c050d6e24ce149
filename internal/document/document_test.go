package document_test

import (
	"strings"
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
		Entry("a byte order mark, CRLF, tabs and escapes",
			"\ufeff\r\n{\r\n\t\"n\": 12345678901234567,\r\n\t\"key\": \"\\u0061\\/b\"\r\n}\r\n"),
		Entry("YAML", "\ufeff---\r\n# note\r\nkey: a/b\r\n\r\n\"n\": 12345678901234567\r\n"),
		Entry("UTF-16, as PowerShell writes it", utf16LE(`{"key": "a/b", "n": 12345678901234567}`)),
		Entry("a member that is commented out", `{
			// "old": {"command": "x"},
			"key": "a/b", "n": 12345678901234567}`),
		Entry("comments in every place", `// head
			/* "a": 1,
			   "b": 2 */ {"key" /**/ : /* it's "x" */ "a/b", // see: #1
			"n": 12345678901234567// tail
			} // with no line break`),
		Entry("a trailing comma", `{"key": "a/b", "n": 12345678901234567,}`),
		Entry("a trailing comma, tabs and escapes", "\t{\"key\": \"a\\/b\",\n\t\"n\": 12345678901234567, // c\n}"),
		Entry("comments in UTF-16", utf16LE("{ // c\r\n\"key\": \"a/b\", \"n\": 12345678901234567,\r\n}\r\n")),
		Entry("a comment that ends in CR", "// c\r{\"key\": \"a/b\", \"n\": 12345678901234567}\r"),
		Entry("a comment in Windows-1252", "// caf\xe9\n{\"key\": \"a/b\", \"n\": 12345678901234567}"),
		Entry("JSON with a YAML comment", "{\n# see // here\n\"key\": \"a/b\", \"n\": 12345678901234567}"),
	)

	DescribeTable("keeps what only looks like a comment", func(text, want string) {
		Expect(document.Object([]byte(text))).To(BeEquivalentTo(want))
	},
		Entry(nil, `{"a": "// b /* c */,}", /**/ "d\\": "\"//",}`, `{"a":"// b /* c */,}","d\\":"\"//"}`),
		Entry(nil, "url: https://h//p\nsum: 7 // 2\nshare: //h/p",
			`{"share":"//h/p","sum":"7 // 2","url":"https://h//p"}`),
		Entry(nil, "code: |\n  // a: b\n", `{"code":"// a: b\n"}`),
		Entry(nil, "/*: a\n//h/p: b\n'// c': d", `{"/*":"a","// c":"d","//h/p":"b"}`),
		Entry(nil, `{a: [sh(rm /*), /**/*.md, //h/p, 'x // y']}`, `{"a":["sh(rm /*)","/**/*.md","//h/p","x // y"]}`),
		Entry(nil, `{"url": https://h/p}`, `{"url":"https://h/p"}`),
	)

	It("keeps the numbers of a document that is YAML too, and with them its revision", func() {
		Expect(document.Object([]byte(`{"a": 1.0, "b": [1e3,],}`))).To(BeEquivalentTo(`{"a":1,"b":[1000]}`))
	})

	DescribeTable("is the empty object when it says nothing", func(text string) {
		Expect(document.Object([]byte(text))).To(BeEquivalentTo("{}"))
	}, Entry(nil, ""), Entry(nil, "\ufeff\r\n"), Entry(nil, "# nothing yet\n"), Entry(nil, "// a: b\n/* c */"))

	DescribeTable("is refused without being quoted", func(text, message string) {
		Expect(document.Object([]byte(text))).Error().
			To(MatchError(And(ContainSubstring(message), Not(ContainSubstring("hunter2")))))
	},
		Entry("broken YAML", "a: 1\nkey: hunter2: x\n", "line 2"),
		Entry("YAML indented with a tab", "a:\n\tkey: hunter2\n", "not tabs"),
		Entry("a colon, which is not blamed on tabs", "a: 1\nkey: hunter2: x\n", "(line 2)"),
		Entry("a missing comma", "{\n// c\n\"a\": 1\n\"b\": \"hunter2\"}", "not valid JSON (line 4, column 1)"),
		Entry("almost JSON that YAML would take", "{\n// \"old\": {},\n\"a\": 'hunter2'}", "(line 3, column 6)"),
		Entry("a bare word before a comment", "{\"a\": hunter2 // c\n}", "(line 1, column 7)"),
		Entry("a brace that closes early", "{\"a\": 1}\n\"b\": \"hunter2\"}", "(line 2, column 1)"),
		Entry("a comment that never ends", "/* c\n{\"a\": \"hunter2\"}", "(line 2)"),
		Entry("a comment among bare names", "{a: 1,\n//hunter2: {},\n}", "comment (line 2)"),
		Entry("a comment after a number", "{a: 1 // hunter2\n}", "comment (line 1)"),
		Entry("a comment in YAML", "servers:\n  // hunter2: {command: x}\n", "comment (line 2)"),
		Entry("a comment in a list within YAML", "a: 1\nargs: [\n// \"hunter2\",\n\"x\"]", "comment (line 3)"),
		Entry("Windows-1252", "{\n\"a\": \"hunter2\xe9\"}", "not UTF-8 text (line 2)"),
		Entry("UTF-16 with no byte order mark", utf16LE(`{"a": "hunter2"}`)[2:], "not UTF-8 text"),
		Entry("endless nesting", "// c\n"+strings.Repeat(`{"a":`, 200_000), "not valid JSON"),
		Entry("a Markdown fence", "```json\n{\"a\": \"hunter2\"}\n```\n", "code fence"),
		Entry("YAML indented with no-break spaces", "permissions:\n\u00a0\u00a0deny: [hunter2]\n", "no-break space"),
		Entry("JSON indented with no-break spaces", "{\n\u00a0\u00a0\"a\": \"hunter2\"}", "no-break space"),
		Entry("a no-break space after a name", "a: 1\nb:\u00a0hunter2\nc: 1\n", "no-break space"),
		Entry("curly quotes", `{"a": “hunter2”}`, "curly quote"),
		Entry("a repeated key", "hunter2: 1\nhunter2: 2\n", "sets a key twice (line 2)"),
		Entry("an unknown alias", "key: *hunter2\n", "neither JSON nor YAML"),
		Entry("a bare value", "key=hunter2", "not a JSON or YAML mapping"),
		Entry("a list", `["hunter2"]`, "not a JSON or YAML mapping"),
	)
})
