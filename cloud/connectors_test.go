package cloud_test

import (
	"context"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/test/fakecomposio"
	"github.com/oharness/oharness-operator/test/fakeissuer"
)

var _ = Describe("An execution", func() {
	const send = "GMAIL_SEND_EMAIL"

	It("is sent once, for the token's user and their account, at the schema's version", func() {
		service.Connect("bob", "gmail")
		Expect(execute(ann, send)).To(refused(409, wire.CodeConnectionRequired))
		service.Connect("ann", "gmail")
		service.Change(func(s *fakecomposio.State) { s.Latest = "20260202_00" })
		Expect(execute(ann, send)).To(answered(`{"successful": true, "data": {"execution": 1}, "error": ""}`))
		Expect(service.State().Executions).
			To(ConsistOf(fakecomposio.Execution{
				Tool: send, Account: "ca_1", User: "ann", Version: fakecomposio.Version, Arguments: []byte("{}"),
			}))
		Expect(post(ann, wire.PathLink, app("gmail"))).To(refused(409, wire.CodeAlreadyConnected))
		Expect(post(ann, wire.PathExecute, execution(send, fakecomposio.Version, `{"text": "fail"}`)).Body).
			To(ContainSubstring(`"successful":false`))

		restartGateway()
		Expect(execute(ann, send)).To(refused(409, wire.CodeVersionChanged))
	})

	It("that is not in order reaches no provider", func() {
		service.Connect("ann", "gmail")
		post(ann, wire.PathCatalog, app("gmail"))
		before := service.State().Requests
		for body, wanted := range map[string]types.GomegaMatcher{
			execution("NOTION_X", fakecomposio.Version, "{}"):             refused(404, wire.CodeUnknownApp),
			execution("GMAIL_DELETE_ALL", fakecomposio.Version, "{}"):     refused(403, wire.CodeToolNotAllowed),
			execution(send, "latest", "{}"):                               refused(409, wire.CodeVersionChanged),
			execution(send, fakecomposio.Version, `{"text": 1}`):          refused(400, wire.CodeInvalidRequest),
			execution(send, fakecomposio.Version, `null`):                 refused(400, wire.CodeInvalidRequest),
			execution(send, fakecomposio.Version, `{}, "user_id": "bob"`): refused(400, wire.CodeInvalidRequest),
			"":                           refused(400, wire.CodeInvalidRequest),
			strings.Repeat(" ", 8<<20+1): refused(413, wire.CodeTooLarge),
		} {
			Expect(post(ann, wire.PathExecute, body)).To(wanted)
		}
		Expect(service.State().Requests).To(Equal(before))
	})

	DescribeTable("needs an account that Composio confirms",
		func(adjust func(*fakecomposio.Account), wanted types.GomegaMatcher) {
			service.Connect("ann", "gmail", adjust)
			// An execution that was sent all the same would end as outcome_unknown.
			service.Change(func(s *fakecomposio.State) { s.Fail["execute"] = http.StatusInternalServerError })
			Expect(execute(ann, send)).To(wanted)
			Expect(service.State().Executions).To(BeEmpty())
		},
		Entry("revoked", func(a *fakecomposio.Account) { a.Status = "REVOKED" },
			refused(409, wire.CodeConnectionRequired)),
		Entry("disabled", func(a *fakecomposio.Account) { a.Disabled = true },
			refused(409, wire.CodeConnectionRequired)),
		Entry("of a disabled config", func(a *fakecomposio.Account) { a.AuthConfigDisabled = true },
			refused(409, wire.CodeConnectionRequired)),
		Entry("of another config", func(a *fakecomposio.Account) { a.AuthConfig = "ac_other" },
			refused(409, wire.CodeConnectionRequired)),
		Entry("of another toolkit", func(a *fakecomposio.Account) { a.Toolkit = "slack" },
			refused(409, wire.CodeConnectionRequired)),
		Entry("shared", func(a *fakecomposio.Account) { a.Shared = true }, refused(409, wire.CodeConnectionRequired)),
		Entry("another's", func(a *fakecomposio.Account) { a.Owner = "bob" }, refused(502, wire.CodeProviderError)),
	)

	It("fails closed with several accounts", func() {
		service.Connect("ann", "gmail")
		service.Connect("ann", "gmail")
		Expect(execute(ann, send)).To(refused(409, wire.CodeMultipleAccounts))
	})

	DescribeTable("is not repeated when Composio fails", func(status int, wanted types.GomegaMatcher, executions int) {
		service.Connect("ann", "gmail")
		service.Change(func(s *fakecomposio.State) { s.Fail["execute"] = status })
		Expect(execute(ann, send)).To(wanted)
		Expect(service.State().Executions).To(HaveLen(executions))
	},
		Entry(nil, 0, refused(504, wire.CodeOutcomeUnknown), 1),
		Entry(nil, 503, refused(504, wire.CodeOutcomeUnknown), 0),
		Entry(nil, 429, refused(429, wire.CodeRateLimited), 0),
	)
})

var _ = DescribeTable("A connector route takes POST alone", func(ctx context.Context, path string) {
	Expect(post(ann, path, app("gmail")).Body).NotTo(ContainSubstring(string(wire.CodeNotFound)))
	for _, method := range []string{http.MethodGet, http.MethodPut} {
		request := must(http.NewRequestWithContext(ctx, method, gateway.URL+path, strings.NewReader(app("gmail"))))
		request.Header.Set("Authorization", "Bearer "+ann)
		Expect(gateway.Client().Do(request)).
			To(And(HaveHTTPStatus(http.StatusNotFound), HaveHTTPBody(ContainSubstring("all take POST"))))
	}
},
	Entry(nil, wire.PathCatalog),
	Entry(nil, wire.PathStatus),
	Entry(nil, wire.PathLink),
	Entry(nil, wire.PathExecute),
)

var _ = Describe("The free plan", func() {
	BeforeEach(func() {
		service.Connect("ann", "slack")
		service.Connect("ann", "gmail")
	})

	It("covers the two apps that were connected first, also after a paid plan lapses", func() {
		Expect(post(ann, wire.PathLink, app("github"))).To(refused(402, wire.CodePlanRequired))
		Expect(post(issuer.Token("ann", fakeissuer.Claims{"ent": "pro"}), wire.PathLink, app("github"))).To(succeeded)
		service.Connect("ann", "github")
		Expect(execute(issuer.Token("ann", fakeissuer.Claims{"ent": []string{"free", "team"}}),
			"GITHUB_CREATE_AN_ISSUE")).To(succeeded)
		for _, plans := range []any{nil, "", "free", []string{}, []string{"free"}} {
			Expect(execute(issuer.Token("ann", fakeissuer.Claims{"ent": plans}), "GITHUB_CREATE_AN_ISSUE")).
				To(refused(402, wire.CodePlanRequired))
		}
		Expect(execute(ann, "GMAIL_SEND_EMAIL")).To(succeeded)
		Expect(post(ann, wire.PathStatus, app("github"))).To(succeeded)
		Expect(post(ann, wire.PathCatalog, app("github"))).To(succeeded)
	})

	It("is set or lifted by the environment", func() {
		GinkgoT().Setenv("COMPOSIO_API_KEY", key)
		GinkgoT().Setenv("COMPOSIO_BASE_URL", upstream.URL)
		GinkgoT().Setenv("OHARNESS_FREE_CONNECTOR_APPS", "")
		Expect(options.ReadEnvironment()).To(Succeed())
		Expect(execute(ann, "GMAIL_SEND_EMAIL")).To(succeeded)
		Expect(post(ann, wire.PathLink, app("github"))).To(refused(402, wire.CodePlanRequired))
		GinkgoT().Setenv("OHARNESS_FREE_CONNECTOR_APPS", "1")
		Expect(options.ReadEnvironment()).To(Succeed())
		restartGateway()
		Expect(execute(ann, "GMAIL_SEND_EMAIL")).To(refused(402, wire.CodePlanRequired))
		GinkgoT().Setenv("OHARNESS_CONNECTORS_FREE", "1")
		Expect(options.ReadEnvironment()).To(Succeed())
		restartGateway()
		Expect(post(ann, wire.PathLink, app("github"))).To(succeeded)
	})
})
