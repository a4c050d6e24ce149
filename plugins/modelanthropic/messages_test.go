package modelanthropic_test

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/test/fakemodel"
	. "github.com/oharness/oharness-operator/test/testbed"
)

const messageStop = `{"type": "message_stop"}`

var _ = Describe("A request to Anthropic", func() {
	var server *fakemodel.Server
	var url string

	BeforeEach(func() {
		server = &fakemodel.Server{}
		url = Serve(server)
	})

	sentSchema := func(ctx context.Context, schema string) string {
		Must(modelAt(url).Call(ctx, Prompt("Hi", schema)))
		var sent struct {
			Tools []struct {
				InputSchema json.RawMessage `json:"input_schema"`
			}
		}
		Expect(json.Unmarshal([]byte(server.Requests()[0]), &sent)).To(Succeed())
		return string(sent.Tools[0].InputSchema)
	}

	DescribeTable("has a schema adapted that would be refused", func(ctx context.Context, schema, wanted string) {
		Expect(sentSchema(ctx, schema)).To(MatchJSON(wanted))

		unadapted := strings.NewReader(`{"tools": [{"name": "t", "input_schema": ` + schema + `}],
			"messages": [{"role": "user", "content": [{"type": "text", "text": "Hi"}]}]}`)
		request := Must(http.NewRequestWithContext(ctx, http.MethodPost, url+"/messages", unadapted))
		response, err := http.DefaultClient.Do(request)
		Expect(err).NotTo(HaveOccurred())
		defer response.Body.Close()
		Expect(response).To(HaveHTTPStatus(http.StatusBadRequest))
	},
		Entry("for a name", `{"type": "object", "properties": {"$top": {}, "top": {}}, "required": ["$top"]}`,
			`{"type": "object", "properties": {"top_81bf98e4": {}, "top": {}}, "required": ["top_81bf98e4"]}`),
		Entry("for a name that a reference leads through",
			`{"type": "object", "properties": {"$top": {"type": "number"}, "a": {"$ref": "#/properties/$top"}}}`,
			`{"type": "object", "properties": {"top_81bf98e4": {"type": "number"},
				"a": {"$ref": "#/$defs/ref_769c5cb9"}}, "$defs": {"ref_769c5cb9": {"type": "number"}}}`),
		Entry("for a tuple of draft 7", `{"type": "object", "properties": {"a": {"items": [{"type": "number"}]}}}`,
			`{"type": "object", "properties": {"a": {"prefixItems": [{"type": "number"}]}}}`),
	)

	It("keeps apart names that are long, empty or of another script", func(ctx context.Context) {
		long := strings.Repeat("a", 64)
		schema := `{"type": "object", "properties": {"` + long + `1": {}, "` + long + `2": {},
			"": {}, "名": {}, "姓": {}}}`
		var sent struct{ Properties map[string]any }
		Expect(json.Unmarshal([]byte(sentSchema(ctx, schema)), &sent)).To(Succeed())
		Expect(sent.Properties).To(HaveLen(5))
	})

	It("keeps the bytes of a schema that needs no change", func(ctx context.Context) {
		schema := `{"type":"object","properties":{"z":{"type":"array"},"a.b":true,"m":{"type":"object"}}}`
		Expect(sentSchema(ctx, schema)).To(Equal(schema))
	})

	It("restores names in a call at every depth, and replays it as the model wrote it", func(ctx context.Context) {
		const written = `{"z":"\"top_81bf98e4\":","top_81bf98e4":9007199254740993,` +
			`"rows":[{"top_81bf98e4":"top_81bf98e4"}]}`
		request := Prompt("/think\n/call t "+written, `{"type": "object",
			"properties": {"$top": {}, "rows": {"items": {"properties": {"$top": {}}}}}}`)
		reply := Must(modelAt(url).Call(ctx, request))
		Expect(string(reply.Calls[0].Input)).To(
			Equal(`{"z":"\"top_81bf98e4\":","$top":9007199254740993,"rows":[{"$top":"top_81bf98e4"}]}`))

		Must(modelAt(url).Call(ctx, NextRequest(request, reply)))
		Expect(server.Requests()[1]).To(And(ContainSubstring(`"input":`+written), ContainSubstring(`"signature"`)))
	})

	It("is valid without the thinking of a call, and without the blank text before it", func(ctx context.Context) {
		request := Prompt("/think\n/call t {}", `{"type": "object"}`)
		reply := Must(modelAt(url).Call(ctx, request))
		reply.Native = nil
		reply.Text = "\n\n"
		Expect(modelAt(url).Call(ctx, NextRequest(request, reply))).To(HaveField("Text", "done"))
	})

	It("keeps the query of baseURL", func(ctx context.Context) {
		sent := &RequestRecorder{Handler: EventStream(messageStop)}
		url := Serve(sent)
		Must(modelAt(url+"/anthropic?api-version=1&sig=a%2Fb").Call(ctx, Prompt("Hi")))
		Expect(sent.URI).To(Equal("/anthropic/v1/messages?api-version=1&sig=a%2Fb"))
	})
})

var _ = It("counts thinking tokens as a part of the output", func(ctx context.Context) {
	usage := `{"type": "message_delta", ` +
		`"usage": {"output_tokens": 90, "output_tokens_details": {"thinking_tokens": 70}}}`
	Expect(modelAt(Serve(EventStream(usage, messageStop))).Call(ctx, Prompt("Hi"))).To(
		HaveField("Usage", plugin.Usage{OutputTokens: 90, ReasoningTokens: 70}))
})
