package mcp_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/hops"
	. "github.com/oharness/oharness-operator/test/testbed"
)

// passedOn returns the input of "ask" with which a prompt goes through that many calls of it.
func passedOn(prompt string, calls int) string {
	input := fmt.Sprintf(`{"prompt": %q}`, prompt)
	if calls == 1 {
		return input
	}
	return passedOn("/call s__ask "+input, calls-1)
}

func serveUntilEnd(handler http.Handler) string {
	server := httptest.NewServer(handler)
	DeferCleanup(server.Close)
	return server.URL + "/mcp"
}

var _ = Describe("The hop count", func() {
	It("is sent only by a turn that came by MCP", func(ctx context.Context) {
		server := serverWith()
		addTool(server, "count", func(_ context.Context, call *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return textResult(fmt.Sprint("count ", call.Params.Meta[hops.MetaKey])), nil
		})
		address := serveUntilEnd(streamable(server, &sdk.StreamableHTTPOptions{Stateless: true}))
		second := start(ctx, oneServerAt(address))
		first := start(ctx, oneServerAt(serveUntilEnd(second.Handler(harness.HandlerOptions{}))))
		Expect(first.call(ctx, "s__ask", passedOn("/call s__count {}", 1))).To(ContainSubstring("count 1"))
		Expect(second.call(ctx, "s__count", "{}")).To(Equal("count <nil>"))
	})

	It("ends a cycle after four calls", func(ctx context.Context) {
		// Until the agent has started, a stand-in tells it of its own tool.
		var own atomic.Pointer[http.Handler]
		own.Store(new(streamable(serverWith("ask"), &sdk.StreamableHTTPOptions{Stateless: true})))
		a := start(ctx, oneServerAt(serveUntilEnd(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			(*own.Load()).ServeHTTP(w, r)
		}))))
		own.Store(new(a.Handler(harness.HandlerOptions{})))

		Expect(a.call(ctx, "s__ask", passedOn("/call nothing {}", 4))).NotTo(ContainSubstring("hop_limit"))
		Expect(a.call(ctx, "s__ask", passedOn("/call nothing {}", 5))).
			To(ContainSubstring("hop_limit: agents have passed this request on 4 times"))
	})
})

var _ = Describe("An agent that delegates", func() {
	It("stops the other's tool when its own turn is cancelled", func(ctx context.Context) {
		entered, stopped := make(chan struct{}), make(chan struct{})
		options := OptionsWith()
		hold := func(ctx context.Context, _ struct{}) (string, error) {
			close(entered)
			<-ctx.Done()
			close(stopped)
			return "", ctx.Err()
		}
		options.Tools = []plugin.Tool{plugin.Func("hold", "Hold", hold)}
		first := start(ctx, oneServerAt(serveUntilEnd(StartAgent(ctx, options).Handler(harness.HandlerOptions{}))))
		go func() {
			<-entered
			_ = first.Cancel(ctx, first.SessionID)
		}()
		Expect(first.RunTurn(ctx, "/call s__ask "+passedOn("/call hold {}", 1)).State).To(Equal(api.TurnCancelled))
		Eventually(stopped).Should(BeClosed())
	})
})
