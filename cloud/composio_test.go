package cloud_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/test/fakecomposio"
)

var _ = Describe("A reply from Composio", func() {
	// replaceRoute answers one route of the API in place of the fake.
	replaceRoute := func(path string, status int, body string) {
		mux := http.NewServeMux()
		mux.Handle("/", service.Handler)
		mux.HandleFunc("/api/v3.1"+path, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		})
		service.Handler = mux
	}

	It("that redirects does not take the key elsewhere", func() {
		redirecting := httptest.NewServer(
			http.RedirectHandler(upstream.URL+"/api/v3.1/auth_configs", http.StatusTemporaryRedirect))
		defer redirecting.Close()
		options.ComposioURL = redirecting.URL
		Expect(post(ann, wire.PathCatalog, "{}")).To(refused(502, wire.CodeProviderError))
		Expect(service.State().Requests).To(BeZero())
	})

	It("connects neither app with an account of one's toolkit and the other's auth config", func() {
		service.Connect("ann", "slack", func(a *fakecomposio.Account) { a.AuthConfig = "ac_gmail" })
		for _, slug := range []string{"slack", "gmail"} {
			Expect(post(ann, wire.PathStatus, app(slug))).To(answered(`{"user": "ann", "connected": false}`))
		}
	})

	DescribeTable("that refuses a listed account asks for a new connection", func(slug string) {
		service.Connect("ann", "gmail")
		replaceRoute("/tools/execute/", http.StatusBadRequest, `{"error": {"slug": "`+slug+`"}}`)
		Expect(execute(ann, "GMAIL_SEND_EMAIL")).To(refused(409, wire.CodeConnectionRequired))
	},
		Entry(nil, "ActionExecute_ConnectedAccountNotFound"),
		Entry(nil, "ActionExecute_ConnectedAccountExpired"),
	)

	DescribeTable("offers a tool", func(pinned, listed string, offered bool) {
		useConnectorsFile(fmt.Sprintf(`{"toolkits": [{"slug": "slack", "authConfigId": "ac_slack",
			"tools": ["SLACK_SEND_MESSAGE"], "version": %q}]}`, pinned))
		replaceRoute("/tools", http.StatusOK, fmt.Sprintf(`{"items": [{"slug": "SLACK_SEND_MESSAGE", "version": %q,
			"toolkit": {"slug": "slack"}, "input_parameters": {"type": "object"}}]}`, listed))
		wanted := answered(`{"tools": []}`)
		if offered {
			wanted = HaveField("Body", ContainSubstring(listed))
		}
		Expect(post(ann, wire.PathCatalog, app("slack"))).To(wanted)
	},
		Entry("at the pinned version", "20250505_01", "20250505_01", true),
		Entry("at no other than the pinned version", "20250505_01", "20260101_00", false),
		Entry("at no version without a date", "", "latest", false),
	)
})
