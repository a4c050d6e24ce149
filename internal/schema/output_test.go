package schema_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/internal/schema"
)

func readOutput(raw, reply string) (string, error) {
	GinkgoHelper()
	compiled, err := schema.CompileOutput([]byte(raw))
	Expect(err).NotTo(HaveOccurred())
	return compiled.Read(reply)
}

// doublingSchema applies its last definition to a value 2^levels times.
func doublingSchema(levels int) string {
	var definitions string
	for i := range levels {
		definitions += fmt.Sprintf(`"d%d": {"allOf": [{"$ref": "#/$defs/d%d"}, {"$ref": "#/$defs/d%[2]d"}]},`, i, i+1)
	}
	return fmt.Sprintf(`{"$ref": "#/$defs/d0", "$defs": {%s "d%d": {"type": "object"}}}`, definitions, levels)
}

var _ = Describe("The schema of an output", func() {
	DescribeTable(
		"finds the JSON in a reply",
		func(reply, want string) {
			Expect(readOutput(`{}`, reply)).To(Equal(want))
		},
		Entry("bare, in its order", " {\"z\": 12345678901234567890,\n\"a\": \"<é>\"}\n",
			`{"z":12345678901234567890,"a":"<é>"}`),
		Entry("a string", `"low"`, `"low"`),
		Entry("fenced", "```json\n{\"a\": 1}\n```", `{"a":1}`),
		Entry("fenced, with CRLF", "Here:\r\n```JSON\r\n[1]\r\n```\r\nDone {ok}.", `[1]`),
		Entry("fenced on one line", "```json {\"a\": 1}```", `{"a":1}`),
		Entry(
			"fenced, with a fence in a string",
			"```\n{\"a\": \"```sh\\nls\\n```\"}\n```",
			"{\"a\":\"```sh\\nls\\n```\"}",
		),
		Entry("fenced, after a command", "I ran:\n```sh\nls {a,b}\n```\nSo:\n```json\n{\"a\": 1}\n```", `{"a":1}`),
		Entry("in prose", `See [the log](https://example.com) [1]. Result: {"a": [1]} Thanks!`, `{"a":[1]}`),
		Entry("a list in prose", `Found: [{"a": 1}, {"a": 2}].`, `[{"a":1},{"a":2}]`),
		Entry("after thoughts", "<think>Is it {\"a\": 0}?</think>\n{\"a\": 1}", `{"a":1}`),
		Entry("with comments and a last comma", "{\"a\": \"http://x\", // the address\n}", `{"a":"http://x"}`),
	)

	DescribeTable("does not guess", func(reply, why string) {
		Expect(readOutput(`{}`, reply)).Error().To(MatchError(ContainSubstring(why)))
	},
		Entry("in prose alone", "All is well [1].", "has no JSON"),
		Entry("in nothing", "", "has no JSON"),
		Entry("at a part of a broken object", `{"a": {"b": 1}, "c": `, "not one valid JSON value"),
		Entry("at a part of a broken list", `Found: [{"b": 1}, `, "not one valid JSON value"),
		Entry("between two objects", `{"a": 1} or {"a": 2}`, "not one valid JSON value"),
		Entry("between a draft and a broken answer", "```\n{\"a\": 1}\n```\nNo:\n```\n{\"a\": }\n```", "several"),
		Entry("between two values of a name", `{"a": 1, "a": 2}`, "repeats a name"),
	)

	It("follows recursion, and says where an answer departs", func() {
		const tree = `{"$id": "https://example.com/tree", "required": ["n"],
			"properties": {"n": {"type": "integer"}, "more": {"items": {"$ref": "#"}}}}`
		Expect(readOutput(tree, `{"n":1,"more":[{"n":2}]}`)).To(Equal(`{"n":1,"more":[{"n":2}]}`))
		Expect(readOutput(tree, `{"n":1,"more":[{"n":"2"}]}`)).Error().To(MatchError(ContainSubstring("/properties/n")))
	})

	It("gives up a check that would not end", func() {
		const twice = `{"allOf": [{"items": {"$ref": "#"}}, {"items": {"$ref": "#"}}]}`
		deep := strings.Repeat("[", 60) + strings.Repeat("]", 60)
		Expect(readOutput(twice, deep)).Error().To(MatchError(ContainSubstring("too deeply nested")))
	})

	DescribeTable(
		"is refused",
		func(raw, why string) {
			Expect(schema.CompileOutput([]byte(raw))).Error().To(MatchError(ContainSubstring(why)))
		},
		Entry(nil, `[]`, "must be a JSON object"),
		Entry(nil, `{"required": "a"}`, "not a valid JSON Schema"),
		Entry(nil, `{"pattern": "(?=a)"}`, "not a valid JSON Schema"),
		Entry(nil, `{"$ref": "#/$defs/missing"}`, "not a valid JSON Schema"),
		Entry(nil, `{"properties": {"a": {"type": ["string", "int"]}}}`, "has a type"),
		Entry(nil, `{"$ref": "#"}`, "circle"),
		Entry(nil, `{"properties": {"a": {"anyOf": [{"$ref": "#/properties/a"}]}}}`, "circle"),
		Entry(
			nil,
			`{"$schema": "http://json-schema.org/draft-07/schema#", "dependencies": {"a": {"$ref": "#"}}}`,
			"circle",
		),
		Entry(nil, `{"AllOf": [{"$REF": "#"}]}`, "circle"),
		Entry(nil, `{"$dynamicAnchor": "a", "$dynamicRef": "#a"}`, "$dynamicRef"),
		Entry(nil, `{"items": {"$id": "inner", "$ref": "#"}}`, "$id"),
		Entry("for references that multiply", doublingSchema(50), "more than 1000 subschemas"),
		Entry("for its depth", strings.Repeat(`{"not":`, 65)+"{}"+strings.Repeat("}", 65), "64 levels"),
	)

	It("is never fetched", func() {
		var requests atomic.Int64
		site := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
		defer site.Close()
		Expect(schema.CompileOutput(fmt.Appendf(nil, `{"$ref": %q}`, site.URL))).Error().
			To(MatchError(ContainSubstring("nothing is fetched")))
		Expect(readOutput(fmt.Sprintf(`{"$schema": %q}`, site.URL), "1")).To(Equal("1"))
		Expect(requests.Load()).To(BeZero())
	})
})
