package mcp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/report"
	. "github.com/oharness/oharness-operator/test/testbed"
)

var _ = Describe("A server's tools", func() {
	It("get valid names, and are never read-only", func(ctx context.Context) {
		server := serverWith("a.b", "a_b", strings.Repeat("long", 20))
		server.AddTool(&sdk.Tool{
			Name: "look", InputSchema: json.RawMessage(`{"type": "object"}`),
			Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true},
		}, fixedResult(textResult("")))
		const format = `{"mcpServers": {"my server": {"url": %q, "trust": true, "autoApprove": ["look"]}}}`
		a := start(ctx, fmt.Sprintf(format, Serve(streamable(server, nil))))
		Expect(a.tools()).To(And(HaveLen(4), HaveEach(MatchRegexp(`^my_server__[\w-]{1,53}$`))))
		skipsApproval := Or(HaveField("ReadOnly", true), HaveField("SessionLocal", true))
		Expect(a.Context().Tools).NotTo(ContainElement(And(HaveField("Plugin", "mcp"), skipsApproval)))
	})

	DescribeTable("run whatever their schema", func(ctx context.Context, schema string) {
		server := serverWith("send")
		server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
			return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
				if method != "tools/list" {
					return next(ctx, method, request)
				}
				tool := &sdk.Tool{Name: "send", InputSchema: json.RawMessage(schema)}
				return &sdk.ListToolsResult{Tools: []*sdk.Tool{tool}}, nil
			}
		})
		a := start(ctx, oneServerAt(Serve(streamable(server, nil))))
		Expect(a.call(ctx, "s__send", `{"to": "a@b.c"}`)).To(Equal("send"))
		Expect(a.warnings()).To(BeEmpty())
	},
		Entry(nil, `{}`),
		Entry(nil, `null`),
		Entry(nil, `{"type": "object", "properties": {"to": {"pattern": "^(?!\\.)[a-z.]+@[a-z.]+$"}}}`),
		Entry(nil, `{"type": "object", "$schema": "https://json-schema.org/draft/2019-09/schema"}`),
		Entry(nil, `{"anyOf": [{"required": ["to"]}, {"required": ["cc"]}]}`),
	)

	It("are left out and named beyond the limit, but not those of a small server", func(ctx context.Context) {
		var names []string
		for i := range 101 {
			names = append(names, fmt.Sprintf("t%03d", i))
		}
		big, small := Serve(streamable(serverWith(names...), nil)), Serve(streamable(serverWith("echo"), nil))
		a := start(ctx, fmt.Sprintf(`{"mcpServers": {"big": {"url": %q}, "small": {"url": %q}}}`, big, small))
		Expect(a.tools()).To(And(HaveLen(100), ContainElement("small__echo")))
		Expect(a.warnings()).To(ConsistOf(
			report.Warning{Reason: report.WarningToolLeftOut, Name: "big__t099"},
			report.Warning{Reason: report.WarningToolLeftOut, Name: "big__t100"},
		))
	})

	DescribeTable("follow the server's list", func(ctx context.Context, stateless bool) {
		server := serverWith("old")
		a := start(ctx, oneServerAt(Serve(streamable(server, &sdk.StreamableHTTPOptions{Stateless: stateless}))))
		addTool(server, "new", fixedResult(textResult("new")))
		Eventually(a.tools).Should(ConsistOf("s__old", "s__new"))
		server.RemoveTools("old")
		Eventually(a.tools).Should(ConsistOf("s__new"))
		Expect(a.call(ctx, "s__new", "{}")).To(Equal("new"))
	}, Entry("in a session", false), Entry("on protocol 2026-07-28", true))

	DescribeTable("give the model their structured content once", func(ctx context.Context, text, data, want string) {
		result := textResult(text)
		result.StructuredContent = json.RawMessage(data)
		server := serverWith()
		addTool(server, "find", fixedResult(result))
		Expect(start(ctx, oneServerAt(Serve(streamable(server, nil)))).call(ctx, "s__find", "{}")).To(Equal(want))
	},
		Entry("beside a summary", "Found 1 item.", `{"items": ["a&b"]}`, "Found 1 item.\n"+`{"items":["a&b"]}`),
		Entry("when the text is the same data", `{"b": 2, "a": 1}`, `{"a": 1, "b": 2}`, `{"b": 2, "a": 1}`),
		Entry("when it only wraps the text", "sunny", `{"result": "sunny"}`, "sunny"),
	)
})
