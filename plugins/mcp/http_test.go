package mcp_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	. "github.com/oharness/oharness-operator/test/testbed"
)

var _ = Describe("A remote MCP server", func() {
	It("is not sent a call again after a timeout, and is reconnected after a redeploy", func(ctx context.Context) {
		var calls atomic.Int32
		var current atomic.Value
		redeploy := func() {
			server := serverWith("echo")
			addTool(server, "hang", func(ctx context.Context, _ *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
				calls.Add(1)
				<-ctx.Done()
				return nil, ctx.Err()
			})
			current.Store(streamable(server, nil))
		}
		redeploy()
		url := Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			current.Load().(http.Handler).ServeHTTP(w, r)
		}))
		a := start(ctx, fmt.Sprintf(`{"mcpServers": {"s": {"url": %q, "callTimeout": "2s"}}}`, url))
		Expect(a.call(ctx, "s__hang", "{}")).To(ContainSubstring("outcome unknown: the server did not answer in time"))
		redeploy()
		Expect(a.call(ctx, "s__echo", "{}")).To(Equal("echo"))
		Expect(calls.Load()).To(BeEquivalentTo(1))
	})

	It("on protocol 2026-07-28 gets no ping, and is connected once", func(ctx context.Context) {
		handler := streamable(serverWith("echo"), &sdk.StreamableHTTPOptions{Stateless: true})
		requests := gbytes.NewBuffer()
		a := start(ctx, oneServerAt(Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(io.TeeReader(r.Body, requests))
			r.Body = io.NopCloser(bytes.NewReader(body))
			handler.ServeHTTP(w, r)
		}))))
		Expect(a.call(ctx, "s__echo", "{}")).To(Equal("echo"))
		Expect(a.call(ctx, "s__echo", "{}")).To(Equal("echo"))
		Expect(string(requests.Contents())).NotTo(MatchRegexp(`"method":"(ping|initialize)"`))
		Expect(a.log()).NotTo(ContainSubstring("reconnecting"))
	})

	It("that closes a call's stream has it resumed, and runs the call once", func(ctx context.Context) {
		var calls atomic.Int32
		server := serverWith()
		addTool(server, "slow", func(_ context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			calls.Add(1)
			request.Extra.CloseSSEStream(sdk.CloseSSEStreamArgs{RetryAfter: 10 * time.Millisecond})
			return textResult("done"), nil
		})
		options := &sdk.StreamableHTTPOptions{EventStore: sdk.NewMemoryEventStore(nil)}
		a := start(ctx, oneServerAt(Serve(streamable(server, options))))
		Expect(a.call(ctx, "s__slow", "{}")).To(Equal("done"))
		Expect(calls.Load()).To(BeEquivalentTo(1))
	})

	It("that never opens its stream of notifications still works", func(ctx context.Context) {
		handler := streamable(serverWith("echo"), nil)
		a := start(ctx, oneServerAt(Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				<-r.Context().Done()
				return
			}
			handler.ServeHTTP(w, r)
		}))))
		Expect(a.call(ctx, "s__echo", "{}")).To(Equal("echo"))
	})

	DescribeTable("with the old SSE transport is called", func(ctx context.Context, more string) {
		server := serverWith("echo")
		url := Serve(sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return server }, nil))
		a := start(ctx, fmt.Sprintf(`{"mcpServers": {"s": {"url": %q%s}}}`, url, more))
		Expect(a.call(ctx, "s__echo", "{}")).To(Equal("echo"))
	}, Entry("when the entry says so", `, "type": "sse"`), Entry("when it does not", ""))

	It("may redirect within its own origin", func(ctx context.Context) {
		routes := http.NewServeMux()
		routes.Handle("/mcp", http.RedirectHandler("/mcp/", http.StatusTemporaryRedirect))
		routes.Handle("/mcp/", streamable(serverWith("echo"), nil))
		Expect(start(ctx, oneServerAt(Serve(routes)+"/mcp")).call(ctx, "s__echo", "{}")).To(Equal("echo"))
	})

	DescribeTable("cannot lead the headers to another origin", func(ctx context.Context, overSSE bool) {
		var requests atomic.Int32
		other := Serve(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
		url := Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !overSSE {
				http.Redirect(w, r, other, http.StatusTemporaryRedirect)
				return
			}
			_, _ = fmt.Fprintf(w, "event: endpoint\ndata: %s\n\n", other)
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		}))
		a := start(ctx, fmt.Sprintf(`{"mcpServers": {"s": {"url": %q, "type": "sse"}}}`, url), optional)
		Expect(a.warnings()).To(ConsistOf(unavailable("s")))
		Expect(requests.Load()).To(BeZero())
	}, Entry("by a redirect", false), Entry("by its SSE endpoint", true))

	DescribeTable("that sends too much is told by the limit", func(ctx context.Context, asJSON bool) {
		server := serverWith()
		addTool(server, "flood", fixedResult(textResult(strings.Repeat("a", 17<<20))))
		a := start(ctx, oneServerAt(Serve(streamable(server, &sdk.StreamableHTTPOptions{JSONResponse: asJSON}))))
		Expect(a.call(ctx, "s__flood", "{}")).To(ContainSubstring("16 MiB"))
	}, Entry("in a stream", false), Entry("as JSON", true))
})
