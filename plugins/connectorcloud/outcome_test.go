package connectorcloud_test

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/test/cloudsite"
	. "github.com/oharness/oharness-operator/test/testbed"
)

// fixedReply answers every request alike. Its status defaults to 200.
type fixedReply struct {
	status int
	body   string
}

func (f fixedReply) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.WriteHeader(cmp.Or(f.status, http.StatusOK))
	_, _ = io.WriteString(w, f.body)
}

var _ = Describe("An execution whose outcome is uncertain", func() {
	const unknown = "outcome unknown"

	// replaceExecute answers executions in place of Composio.
	replaceExecute := func(s *Site, reply fixedReply) {
		others := s.Handler
		mux := http.NewServeMux()
		mux.Handle("/", others)
		mux.Handle("/api/v3.1/tools/execute/", reply)
		s.Handler = mux
	}

	DescribeTable("from Composio", func(ctx context.Context, reply fixedReply, wanted OmegaMatcher) {
		s := StartSite()
		s.Connect("ann", "gmail")
		replaceExecute(s, reply)
		GinkgoT().Setenv("COMPOSIO_API_KEY", cloudsite.Key)
		GinkgoT().Setenv("COMPOSIO_BASE_URL", s.ComposioURL)
		GinkgoT().Setenv("KUBERNETES_SERVICE_HOST", "")
		options := OptionsWith(PluginEntry("connector-composio", `{"userId": "ann"}`))
		options.HomeDir = s.HomeOf("ann")
		a := StartAgent(ctx, options)
		Expect(a.Say(ctx, sendMail)).To(wanted, "through the gateway")
		Expect(a.Say(ctx, `/call composio__GMAIL_SEND_EMAIL {"text": "hi"}`)).To(wanted, "directly")
	},
		Entry("500", fixedReply{status: 500}, And(ContainSubstring(unknown), ContainSubstring("HTTP 500"))),
		Entry("502", fixedReply{status: 502}, ContainSubstring(unknown)),
		Entry("503", fixedReply{status: 503}, ContainSubstring(unknown)),
		Entry("504", fixedReply{status: 504}, ContainSubstring(unknown)),
		Entry("408", fixedReply{status: 408}, ContainSubstring(unknown)),
		Entry("303", fixedReply{status: 303}, ContainSubstring(unknown)),
		Entry("a success without a result", fixedReply{body: "{}"}, ContainSubstring(unknown)),
		Entry("a result over the limit", fixedReply{body: `{"data": "` + strings.Repeat("a", 4<<20) + `"}`},
			And(ContainSubstring(unknown), ContainSubstring("4 MiB"))),
		Entry("but not a refusal", fixedReply{status: 400},
			And(ContainSubstring("400"), Not(ContainSubstring(unknown)))),
	)

	DescribeTable("from a proxy before the gateway", func(ctx context.Context, reply fixedReply, wanted OmegaMatcher) {
		options := OptionsWith(PluginEntry("connector-cloud", `{"siteUrl": "`+Serve(reply)+`", "token": "`+Marker+`"}`))
		Expect(StartAgent(ctx, options).Say(ctx, sendMail)).To(wanted)
	},
		Entry("a page", fixedReply{status: 502, body: "<h1>Bad Gateway</h1>"}, ContainSubstring(unknown)),
		Entry("an error in JSON",
			fixedReply{status: 502, body: `{"error": {"code": "BadGateway", "message": "reset"}}`},
			ContainSubstring(unknown)),
		Entry("a success without a result", fixedReply{body: "{}"}, ContainSubstring(unknown)),
		Entry("a result over the limit", fixedReply{body: `{"data": "` + strings.Repeat("a", 8<<20) + `"}`},
			And(ContainSubstring(unknown), ContainSubstring("8 MiB"))),
		Entry("but not the gateway's own refusal",
			fixedReply{status: 503, body: `{"error": {"code": "unavailable", "message": "no keys"}}`},
			And(ContainSubstring("no keys"), Not(ContainSubstring(unknown)))),
	)
})
