package modelopenai_test

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/test/fakemodel"
	. "github.com/oharness/oharness-operator/test/testbed"
)

// withProperty returns a schema whose one property has this schema.
func withProperty(schema string) string { return `{"type":"object","properties":{"a":` + schema + `}}` }

func sentSchema(ctx context.Context, schema string) string {
	server := &fakemodel.Server{}
	Must(modelAt(Serve(server)).Call(ctx, Prompt("Hi", schema)))
	var sent struct {
		Tools []struct {
			Function struct{ Parameters json.RawMessage }
		}
	}
	Expect(json.Unmarshal([]byte(server.Requests()[0]), &sent)).To(Succeed())
	return string(sent.Tools[0].Function.Parameters)
}

func statusForUnadapted(ctx context.Context, schema string) int {
	body := `{"messages": [{"role": "user", "content": "Hi"}],
		"tools": [{"function": {"name": "t", "parameters": ` + schema + `}}]}`
	url := Serve(&fakemodel.Server{})
	request := Must(http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body)))
	response, err := http.DefaultClient.Do(request)
	Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	return response.StatusCode
}

var _ = Describe("A tool's schema", func() {
	DescribeTable("is adapted if OpenAI would refuse it", func(ctx context.Context, schema, wanted string) {
		Expect(statusForUnadapted(ctx, schema)).To(Equal(http.StatusBadRequest))
		Expect(sentSchema(ctx, schema)).To(MatchJSON(wanted))
	},
		Entry("without properties", `{"type": "object"}`, `{"type": "object", "properties": {}}`),
		Entry("with PHP's empty map", `{"type": "object", "properties": [], "required": null}`,
			`{"type": "object", "properties": {}}`),
		Entry("without items", withProperty(`{"type": "array"}`), withProperty(`{"type": "array", "items": {}}`)),
		Entry("without items, deep in a union",
			withProperty(`{"anyOf": [{"type": "array", "items": {"type": ["array", "null"]}}]}`),
			withProperty(`{"anyOf": [{"type": "array", "items": {"type": ["array", "null"], "items": {}}}]}`)),
		Entry("without items, in a definition", `{"type": "object", "$defs": {"d": {"type": "array"}}}`,
			`{"type": "object", "properties": {}, "$defs": {"d": {"type": "array", "items": {}}}}`),
		Entry("with booleans", `{"type": "object", "properties": {"a": true, "b": false}}`, withProperty(`{}`)),
		Entry("with a tuple of draft 7",
			withProperty(`{"type": "array", "items": [{"type": "number"}, true], "additionalItems": false}`),
			withProperty(`{"type": "array", "prefixItems": [{"type": "number"}, {}], "items": {}, "maxItems": 2}`)),
		Entry("with a bound of draft 4", withProperty(`{"minimum": 1, "exclusiveMinimum": true, "required": true}`),
			withProperty(`{"exclusiveMinimum": 1}`)),
		Entry("with a property that is no schema", withProperty(`"string"`), withProperty(`{}`)),
		Entry("with a Unicode class", withProperty(`{"pattern": "^\\p{L}+$"}`), withProperty(`{}`)),
		Entry("with a negation at the root", `{"type": "object", "properties": {}, "not": {"required": ["a"]}}`,
			`{"type": "object", "properties": {}}`),
	)

	DescribeTable("is mended below the root", func(ctx context.Context, schema, wanted string) {
		Expect(sentSchema(ctx, withProperty(schema))).To(MatchJSON(withProperty(wanted)))
	},
		Entry("where any object fits", `{"type": "object"}`,
			`{"type": "object", "properties": {}, "additionalProperties": true}`),
		Entry("where a type is unknown", `{"type": "any", "description": null}`, `{}`),
		Entry("where a reference leads nowhere", `{"$ref": "#/$defs/gone"}`, `{}`),
	)

	It("keeps its bytes if it needs no change", func(ctx context.Context) {
		schema := `{"type":"object","properties":{"z":{"maximum":9007199254740993},` +
			`"type":{"default":{"type":"array"}},"$a":{"$ref":"#/properties/z"}},"additionalProperties":false}`
		Expect(sentSchema(ctx, schema)).To(Equal(schema))
	})
})
