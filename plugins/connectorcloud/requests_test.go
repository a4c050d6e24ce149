package connectorcloud_test

import (
	"context"
	"net/http"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/cloud/wire"
	. "github.com/oharness/oharness-operator/test/testbed"
)

var _ = Describe("A request to the gateway", func() {
	startAgentAt := func(ctx context.Context, site http.Handler) Agent {
		settings := `{"siteUrl": "` + Serve(site) + `", "token": "` + Marker + `"}`
		return StartAgent(ctx, OptionsWith(PluginEntry("connector-cloud", settings)))
	}

	It("does not follow a redirect with the login", func(ctx context.Context) {
		other := StartSite()
		a := startAgentAt(ctx, http.RedirectHandler(other.URL+wire.PathCatalog, http.StatusTemporaryRedirect))
		Expect(a.Say(ctx, "/call cloud_app_tools {}")).To(ContainSubstring("HTTP 307"))
		Expect(other.Requests.Load()).To(BeZero())
	})

	DescribeTable("for an execution is not repeated", func(ctx context.Context, reply fixedReply, wanted string) {
		var requests atomic.Int32
		a := startAgentAt(ctx, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			reply.ServeHTTP(w, r)
		}))
		Expect(a.Say(ctx, sendMail)).To(ContainSubstring(wanted))
		Expect(requests.Load()).To(BeEquivalentTo(1))
	},
		Entry("after a proxy's timeout", fixedReply{status: 504, body: "Gateway Timeout"}, "outcome unknown"),
		Entry("after a provider's error",
			fixedReply{status: 502, body: `{"error": {"code": "provider_error", "message": "it broke"}}`}, "it broke"),
	)
})
