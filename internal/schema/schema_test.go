package schema_test

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/internal/schema"
)

func TestSchema(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Schema")
}

func expectChecks(raw json.RawMessage, accepted, refused string) {
	GinkgoHelper()
	compiled, err := schema.Compile(raw)
	Expect(err).NotTo(HaveOccurred())
	Expect(compiled.IsPlainObject()).To(BeTrue())
	Expect(compiled.Validate([]byte(accepted))).To(Succeed())
	Expect(compiled.Validate([]byte(refused))).NotTo(Succeed())
}

var _ = DescribeTable("A schema of any draft checks input", func(draft string) {
	raw := `{"$schema": "` + draft + `", "type": "object", "properties": {"n": {"type": "integer"}}}`
	expectChecks([]byte(raw), `{"n": 1}`, `{"n": "a"}`)
	Expect(schema.Relax([]byte(raw))).To(BeEquivalentTo(raw))
},
	Entry(nil, "http://json-schema.org/draft-04/schema#"),
	Entry(nil, "http://json-schema.org/draft-07/schema"),
	Entry(nil, "https://json-schema.org/draft/2019-09/schema"),
	Entry(nil, "https://json-schema.org/draft/2020-12/schema#"),
	Entry(nil, "http://json-schema.org/schema#"),
)

var _ = Describe("A relaxed schema", func() {
	DescribeTable("checks what can be checked", func(raw, accepted, refused string) {
		expectChecks(schema.Relax([]byte(raw)), accepted, refused)
	},
		Entry("none", ``, `{"a": 1}`, `1`),
		Entry("null", `null`, `{"a": 1}`, `1`),
		Entry("true", `true`, `{"a": 1}`, `1`),
		Entry("an empty one", `{}`, `{"a": 1}`, `1`),
		Entry("no type", `{"required": ["a"]}`, `{"a": 1}`, `{}`),
		Entry("a list of types", `{"type": ["object", "null"], "required": ["a"]}`, `{"a": 1}`, `{}`),
		Entry("properties as PHP writes none", `{"type": "object", "properties": [], "required": null}`, `{}`, `1`),
		Entry("a lookahead", `{"type": "object", "properties": {"a": {"type": "string", "pattern": "^(?!\\.)"}}}`,
			`{"a": "b"}`, `{"a": 1}`),
		Entry("lookaheads that tell a union's branches apart", `{"type": "object", "properties": {"a": {"oneOf": [
			{"type": "string", "pattern": "(?=a)"}, {"type": "string", "pattern": "(?!a)"}]}}}`,
			`{"a": "b"}`, `{"a": 1}`),
		Entry("a negated lookahead", `{"type": "object", "properties": {"a": {"not": {"pattern": "(?=a)"}}}}`,
			`{"a": "b"}`, `1`),
		Entry("a lookahead in names", `{"patternProperties": {"(?!x)": {}}, "additionalProperties": false}`,
			`{"a": 1}`, `1`),
		Entry("properties named like keywords", `{"properties": {"not": {"type": "string"}, "pattern": {}}}`,
			`{"not": "a"}`, `{"not": 1}`),
		Entry("old drafts' keywords", `{"type": "object", "properties": {
			"a": {"type": "number", "minimum": 0, "exclusiveMinimum": true, "required": true}}}`,
			`{"a": 1}`, `{"a": -1}`),
		Entry("an invented type", `{"type": "object", "properties": {"a": {"type": "any"}}}`, `{"a": 1}`, `1`),
		Entry("remote and dangling references", `{"type": "object", "required": ["a"], "properties": {
			"a": {"$ref": "https://example.invalid/a"}, "b": {"$ref": "#/$defs/b"}}}`, `{"a": 1, "b": 1}`, `{}`),
		Entry("a reference to itself", `{"type": "object", "$ref": "#", "required": ["a"]}`, `{"a": 1}`, `{}`),
		Entry("a circle of references", `{"type": "object", "properties": {"a": {"$ref": "#/$defs/a"}},
			"$defs": {"a": {"anyOf": [{"$ref": "#/$defs/b"}]}, "b": {"$ref": "#/$defs/a"}}}`, `{"a": 1}`, `1`),
		Entry("a tree", `{"properties": {"a": {"$ref": "#"}}}`, `{"a": {"a": {}}}`, `{"a": {"a": 1}}`),
		Entry("a reference at the root", `{"$ref": "#/$defs/in", "$defs": {"in": {"required": ["a"]}}}`,
			`{"a": 1}`, `{}`),
		Entry("allOf at the root", `{"allOf": [{"required": ["a"]}, {"required": ["b"]}]}`,
			`{"a": 1, "b": 1}`, `{"a": 1}`),
		Entry("oneOf at the root", `{"oneOf": [{"properties": {"kind": {"const": "a"}}, "required": ["x"]},
			{"properties": {"kind": {"const": "b"}}}]}`, `{"kind": "b"}`, `{"kind": "c"}`),
		Entry("two lists of definitions", `{"$defs": {}, "definitions": {}, "properties": {"a": {}}}`, `{"a": 1}`, `1`),
	)

	It("still tells the model of a constraint that is not checked", func() {
		Expect(schema.Relax([]byte(`{"properties": {"a": {"description": "Mail.", "pattern": "(?!a)"}}}`))).To(
			MatchJSON(`{"type": "object", "properties": {"a": {"description": "Mail. (pattern: \"(?!a)\")"}}}`))
	})
})
