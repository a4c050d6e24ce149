package plugins_test

import (
	"context"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/test/cloudsite"
)

var _ = Describe("An execution whose outcome is uncertain", func() {
	const unknown = "outcome unknown"

	// executeIs answers executions in place of Composio.
	executeIs := func(s *site, reply canned) {
		others := s.Handler
		mux := http.NewServeMux()
		mux.Handle("/", others)
		mux.Handle("/api/v3.1/tools/execute/", reply)
		s.Handler = mux
	}

	DescribeTable("from Composio", func(ctx context.Context, reply canned, told OmegaMatcher) {
		s := newSite()
		s.Connect("ann", "gmail")
		executeIs(s, reply)
		GinkgoT().Setenv("COMPOSIO_API_KEY", cloudsite.Key)
		GinkgoT().Setenv("COMPOSIO_BASE_URL", s.ComposioURL)
		GinkgoT().Setenv("KUBERNETES_SERVICE_HOST", "")
		options := optionsWith(entry("connector-composio", `{"userId": "ann"}`))
		options.HomeDir = s.homeOf("ann")
		a := start(ctx, options)
		Expect(a.say(ctx, sendMail)).To(told, "through the gateway")
		Expect(a.say(ctx, `/call composio__GMAIL_SEND_EMAIL {"text": "hi"}`)).To(told, "directly")
	},
		Entry("500", canned{status: 500}, And(ContainSubstring(unknown), ContainSubstring("HTTP 500"))),
		Entry("502", canned{status: 502}, ContainSubstring(unknown)),
		Entry("503", canned{status: 503}, ContainSubstring(unknown)),
		Entry("504", canned{status: 504}, ContainSubstring(unknown)),
		Entry("408", canned{status: 408}, ContainSubstring(unknown)),
		Entry("303", canned{status: 303}, ContainSubstring(unknown)),
		Entry("a success without a result", canned{body: "{}"}, ContainSubstring(unknown)),
		Entry("a result over the limit", canned{body: `{"data": "` + strings.Repeat("a", 4<<20) + `"}`},
			And(ContainSubstring(unknown), ContainSubstring("4 MiB"))),
		Entry("but not a refusal", canned{status: 400}, And(ContainSubstring("400"), Not(ContainSubstring(unknown)))),
	)

	DescribeTable("from a proxy before the gateway", func(ctx context.Context, reply canned, told OmegaMatcher) {
		options := optionsWith(entry("connector-cloud", `{"siteUrl": "`+serve(reply)+`", "token": "`+marker+`"}`))
		Expect(start(ctx, options).say(ctx, sendMail)).To(told)
	},
		Entry("a page", canned{status: 502, body: "<h1>Bad Gateway</h1>"}, ContainSubstring(unknown)),
		Entry("an error in JSON", canned{status: 502, body: `{"error": {"code": "BadGateway", "message": "reset"}}`},
			ContainSubstring(unknown)),
		Entry("a success without a result", canned{body: "{}"}, ContainSubstring(unknown)),
		Entry("a result over the limit", canned{body: `{"data": "` + strings.Repeat("a", 8<<20) + `"}`},
			And(ContainSubstring(unknown), ContainSubstring("8 MiB"))),
		Entry("but not the gateway's own refusal",
			canned{status: 503, body: `{"error": {"code": "unavailable", "message": "no keys"}}`},
			And(ContainSubstring("no keys"), Not(ContainSubstring(unknown)))),
	)
})
