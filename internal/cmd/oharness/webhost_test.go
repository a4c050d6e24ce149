package oharness_test

import (
	"context"
	"net/http"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/test/binary"
	. "github.com/oharness/oharness-operator/test/testbed"
)

var _ = Describe("oharness serve --web-host", func() {
	withToken := func(host string) *binary.Server {
		tokenFile := filepath.Join(DirWith("token", "first"), "token")
		server, _ := launch(DemoHome(), "--token-file", tokenFile, "--web-host", host)
		return server
	}
	pageUnder := func(ctx context.Context, server *binary.Server, host string) *http.Response {
		request := Must(http.NewRequestWithContext(ctx, http.MethodGet, server.API, nil))
		request.Host = host
		response := Must(http.DefaultClient.Do(request))
		DeferCleanup(response.Body.Close)
		return response
	}

	DescribeTable("serves the chat under the name, and no other", func(ctx context.Context, host string) {
		server := withToken(host)
		Expect(pageUnder(ctx, server, "chat.example.com:8443")).To(HaveHTTPStatus(http.StatusOK))
		Expect(pageUnder(ctx, server, "other.example.com")).To(HaveHTTPStatus(http.StatusForbidden))
		Expect(server.Log()).NotTo(ContainSubstring("--web-host"))
	},
		Entry("alone", "chat.example.com"),
		Entry("with a port", "chat.example.com:8443"),
		Entry("with a scheme", "https://Chat.example.com"),
		Entry("as an address in a list", "a.example.com, https://chat.example.com:8443/"),
	)

	DescribeTable("starts, and says that a value names no host", func(host string) {
		Expect(withToken(host).Log()).To(ContainSubstring("a value of --web-host is ignored"))
	}, Entry(nil, "*.example.com"), Entry(nil, "https://"), Entry(nil, "chat example"))

	It("serves only localhost without a token, and tells the log and the browser why", func(ctx context.Context) {
		server, _ := launch(DemoHome(), "--web-host", "chat.example.com")
		Expect(server.Log()).To(ContainSubstring("--web-host is ignored without --token-file"))
		Expect(pageUnder(ctx, server, "localhost")).To(HaveHTTPStatus(http.StatusOK))
		Expect(pageUnder(ctx, server, "chat.example.com")).To(HaveHTTPBody(ContainSubstring("has no token")))
	})
})
