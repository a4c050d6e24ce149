package cloud_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/types"

	"github.com/oharness/oharness-operator/cloud"
	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/test/fakecomposio"
	"github.com/oharness/oharness-operator/test/fakeissuer"
)

const key = "c0mp0s10-k3y"

func TestCloud(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Gateway")
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

type reply struct {
	Status int
	Body   string
}

func refused(status int, code wire.Code) types.GomegaMatcher {
	return And(HaveField("Status", status), HaveField("Body", ContainSubstring(`"code":"`+string(code)+`"`)))
}

func answered(body string) types.GomegaMatcher {
	return And(HaveField("Status", http.StatusOK), HaveField("Body", MatchJSON(body)))
}

var succeeded = HaveField("Status", http.StatusOK)

var (
	issuer   *fakeissuer.Issuer
	service  *fakecomposio.Server
	upstream *httptest.Server
	options  cloud.Options
	logs     *gbytes.Buffer
	gateway  *httptest.Server
	ann      string
)

var _ = BeforeEach(func() {
	issuer, service, logs, gateway = fakeissuer.Start(), fakecomposio.New(key), gbytes.NewBuffer(), nil
	upstream, ann = httptest.NewServer(service), issuer.Token("ann", nil)
	DeferCleanup(issuer.Close)
	DeferCleanup(upstream.Close)
	options = cloud.Options{
		Issuer: issuer.URL, Audience: fakeissuer.Audience, ComposioKey: key, ComposioURL: upstream.URL,
		FreeApps: 2, RequestsPerMinute: 1000, Logger: slog.New(slog.NewTextHandler(logs, nil)),
	}
	DeferCleanup(func() {
		Expect(string(logs.Contents())).NotTo(Or(ContainSubstring(key), ContainSubstring(ann), ContainSubstring("/consent/")))
	})
})

// post starts a gateway with the options as they are, unless one runs.
func post(token, path, body string) reply {
	GinkgoHelper()
	if gateway == nil {
		g := must(cloud.New(options))
		DeferCleanup(g.Close)
		gateway = httptest.NewServer(g.Handler())
		DeferCleanup(gateway.Close)
	}
	request := must(http.NewRequestWithContext(context.Background(), http.MethodPost, gateway.URL+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+token)
	response := must(gateway.Client().Do(request))
	defer response.Body.Close()
	text := string(must(io.ReadAll(response.Body)))
	Expect(text).NotTo(ContainSubstring(key))
	return reply{response.StatusCode, text}
}

func app(slug string) string { return `{"app": "` + slug + `"}` }

func execution(tool, version, arguments string) string {
	slug, _, _ := strings.Cut(strings.ToLower(tool), "_")
	return fmt.Sprintf(`{"app": %q, "tool": %q, "version": %q, "arguments": %s}`, slug, tool, version, arguments)
}

func run(token, tool string) reply {
	return post(token, wire.PathExecute, execution(tool, fakecomposio.Version, "{}"))
}

func withFile(content string) {
	options.ConnectorsFile = filepath.Join(GinkgoT().TempDir(), "connectors.json")
	Expect(os.WriteFile(options.ConnectorsFile, []byte(content), 0o600)).To(Succeed())
}

var _ = Describe("Tokens", func() {
	It("that are missing, expired, foreign or nobody's are refused before Composio is asked", func() {
		foreign := fakeissuer.Start()
		defer foreign.Close()
		for _, token := range []string{
			"", "rubbish", "eyJhbGciOiJub25lIn0." + strings.Split(ann, ".")[1] + ".", foreign.Token("ann", fakeissuer.Claims{"iss": issuer.URL}),
			issuer.Token("", nil), issuer.Token("ann,bob", nil), issuer.Token("system:serviceaccount:a:b", nil),
			issuer.Token("ann", fakeissuer.Claims{"exp": time.Now().Add(-time.Minute).Unix()}), issuer.Token("ann", fakeissuer.Claims{"exp": 0}),
			issuer.Token("ann", fakeissuer.Claims{"iss": foreign.URL}), issuer.Token("ann", fakeissuer.Claims{"aud": "other"}),
			issuer.Token("ann", fakeissuer.Claims{"is_anonymous": true}), issuer.Token("ann", fakeissuer.Claims{"role": "service_role"}),
		} {
			Expect(post(token, wire.PathStatus, app("gmail"))).To(refused(401, wire.CodeUnauthorized), token)
		}
		Expect(service.State().Requests).To(BeZero())
	})

	It("give the user, within the allowed subjects and the realm", func() {
		options.AllowSubjects, options.Realm = []string{"system:serviceaccount:agents:*"}, "prod"
		Expect(post(issuer.Token("system:serviceaccount:agents:a", nil), wire.PathStatus, app("gmail"))).
			To(answered(`{"user": "prod:system:serviceaccount:agents:a", "connected": false}`))
		Expect(post(issuer.Token("system:serviceaccount:other:a", nil), wire.PathStatus, app("gmail"))).To(refused(401, wire.CodeUnauthorized))
		options.Issuer, options.AllowSubjects = "cluster", nil
		Expect(cloud.New(options)).Error().To(MatchError(ContainSubstring("--allow-subject is required")))
	})

	It("are not blamed when the issuer is down", func() {
		issuer.Close()
		Expect(post(ann, wire.PathCatalog, "{}")).To(refused(503, wire.CodeUnavailable))
	})

	It("are rate-limited one user at a time", func() {
		options.RequestsPerMinute = 1
		Expect(post(ann, wire.PathCatalog, "{}")).To(succeeded)
		Expect(post(ann, wire.PathCatalog, "{}")).To(refused(429, wire.CodeRateLimited))
		Expect(post(issuer.Token("bob", nil), wire.PathCatalog, "{}")).To(succeeded)
	})
})

var _ = Describe("The catalog", func() {
	many := func(n int) (names []string) {
		for i := range n {
			names = append(names, fmt.Sprint("T_", i))
		}
		return names
	}
	add := func(configs ...fakecomposio.AuthConfig) {
		service.Change(func(s *fakecomposio.State) { s.AuthConfigs = append(s.AuthConfigs, configs...) })
	}

	It("follows every page, and leaves out what it would have to guess", func() {
		add(fakecomposio.AuthConfig{ID: "ac_2", Toolkit: "slack", Tools: many(1)}, fakecomposio.AuthConfig{ID: "ac_3", Toolkit: "open"},
			fakecomposio.AuthConfig{ID: "ac_4", Toolkit: "off", Tools: many(1), Disabled: true}, fakecomposio.AuthConfig{ID: "a/b", Toolkit: "odd", Tools: many(1)},
			fakecomposio.AuthConfig{ID: "ac_5", Toolkit: "bad", Tools: []string{"../X"}}, fakecomposio.AuthConfig{ID: "ac_6", Toolkit: "big", Tools: many(41)},
			fakecomposio.AuthConfig{ID: "ac_7", Toolkit: "full", Tools: many(40)})
		Expect(post(ann, wire.PathCatalog, "{}")).To(answered(`{"apps": [{"slug": "full"}, {"slug": "github"}, {"slug": "gmail"}]}`))
		Expect(string(logs.Contents())).To(ContainSubstring("it has 41 tools"))
		var catalog wire.Catalog
		Expect(json.Unmarshal([]byte(post(ann, wire.PathCatalog, app("gmail")).Body), &catalog)).To(Succeed())
		Expect(catalog.Tools).To(And(HaveLen(3), HaveEach(HaveField("Version", fakecomposio.Version))))
	})

	It("refuses more than 20 apps, keeps no failed attempt, and keeps the first success", func() {
		for i := range 18 {
			add(fakecomposio.AuthConfig{ID: fmt.Sprint("ac_", i), Toolkit: fmt.Sprint("app", i), Tools: many(1)})
		}
		Expect(post(ann, wire.PathCatalog, "{}")).To(refused(502, wire.CodeProviderError))
		Expect(string(logs.Contents())).To(ContainSubstring("21 apps"))
		service.Change(func(s *fakecomposio.State) { s.AuthConfigs = s.AuthConfigs[:1] })
		Expect(post(ann, wire.PathCatalog, "{}")).To(answered(`{"apps": [{"slug": "gmail"}]}`))
		upstream.Close()
		Expect(post(ann, wire.PathCatalog, "{}")).To(succeeded)
	})

	It("is narrowed or listed by connectors.json, which can pin a version", func() {
		withFile("\ufeff{\r\n\t\"disabled\": [\"slack\", \"github\"]\r\n}\r\n")
		Expect(post(ann, wire.PathCatalog, "{}")).To(answered(`{"apps": [{"slug": "gmail"}]}`))
		withFile(`{"toolkits": [{"slug": "slack", "authConfigId": "ac_slack", "tools": ["SLACK_OTHER"], "version": "20250505_01"}]}`)
		gateway = nil
		Expect(post(ann, wire.PathCatalog, app("slack")).Body).To(And(ContainSubstring("SLACK_OTHER"), ContainSubstring("20250505_01")))
		Expect(post(ann, wire.PathCatalog, app("gmail"))).To(refused(404, wire.CodeUnknownApp))
		withFile(`{"enabled": ["x"]}`)
		Expect(cloud.New(options)).Error().To(MatchError(ContainSubstring("enabled is unknown")))
	})
})

var _ = Describe("An execution", func() {
	const send = "GMAIL_SEND_EMAIL"

	It("is sent once, for the token's user and their account, at the schema's version", func() {
		service.Connect("bob", "gmail")
		Expect(run(ann, send)).To(refused(409, wire.CodeConnectionRequired))
		service.Connect("ann", "gmail")
		service.Change(func(s *fakecomposio.State) { s.Latest = "20260202_00" })
		Expect(run(ann, send)).To(answered(`{"successful": true, "data": {"execution": 1}, "error": ""}`))
		Expect(service.State().Executions).To(ConsistOf(fakecomposio.Execution{Tool: send, Account: "ca_1", User: "ann", Version: fakecomposio.Version, Arguments: []byte("{}")}))
		Expect(post(ann, wire.PathLink, app("gmail"))).To(refused(409, wire.CodeAlreadyConnected))
		Expect(post(ann, wire.PathExecute, execution(send, fakecomposio.Version, `{"text": "fail"}`)).Body).To(ContainSubstring(`"successful":false`))

		gateway = nil
		Expect(run(ann, send)).To(refused(409, wire.CodeVersionChanged))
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

	DescribeTable("needs an account that Composio confirms", func(adjust func(*fakecomposio.Account), wanted types.GomegaMatcher) {
		service.Connect("ann", "gmail", adjust)
		Expect(run(ann, send)).To(wanted)
		Expect(service.State().Executions).To(BeEmpty())
	},
		Entry("revoked", func(a *fakecomposio.Account) { a.Status = "REVOKED" }, refused(409, wire.CodeConnectionRequired)),
		Entry("disabled", func(a *fakecomposio.Account) { a.Disabled = true }, refused(409, wire.CodeConnectionRequired)),
		Entry("of a disabled config", func(a *fakecomposio.Account) { a.AuthConfigDisabled = true }, refused(409, wire.CodeConnectionRequired)),
		Entry("of another config", func(a *fakecomposio.Account) { a.AuthConfig = "ac_other" }, refused(409, wire.CodeConnectionRequired)),
		Entry("of another toolkit", func(a *fakecomposio.Account) { a.Toolkit = "slack" }, refused(409, wire.CodeConnectionRequired)),
		Entry("shared", func(a *fakecomposio.Account) { a.Shared = true }, refused(409, wire.CodeConnectionRequired)),
		Entry("another's", func(a *fakecomposio.Account) { a.Owner = "bob" }, refused(502, wire.CodeProviderError)),
	)

	It("fails closed with several accounts", func() {
		service.Connect("ann", "gmail")
		service.Connect("ann", "gmail")
		Expect(run(ann, send)).To(refused(409, wire.CodeMultipleAccounts))
	})

	DescribeTable("is not repeated when Composio fails", func(status int, wanted types.GomegaMatcher, executions int) {
		service.Connect("ann", "gmail")
		service.Change(func(s *fakecomposio.State) { s.Fail["execute"] = status })
		Expect(run(ann, send)).To(wanted)
		Expect(service.State().Executions).To(HaveLen(executions))
	},
		Entry(nil, 0, refused(504, wire.CodeOutcomeUnknown), 1),
		Entry(nil, 503, refused(504, wire.CodeOutcomeUnknown), 0),
		Entry(nil, 429, refused(429, wire.CodeRateLimited), 0),
	)
})

var _ = Describe("The free plan", func() {
	BeforeEach(func() {
		service.Connect("ann", "slack")
		service.Connect("ann", "gmail")
	})

	It("covers the two apps that were connected first, also after a paid plan lapses", func() {
		Expect(post(ann, wire.PathLink, app("github"))).To(refused(402, wire.CodePlanRequired))
		Expect(post(issuer.Token("ann", fakeissuer.Claims{"ent": "pro"}), wire.PathLink, app("github"))).To(succeeded)
		service.Connect("ann", "github")
		Expect(run(issuer.Token("ann", fakeissuer.Claims{"ent": []string{"free", "team"}}), "GITHUB_CREATE_AN_ISSUE")).To(succeeded)
		for _, plans := range []any{nil, "", "free", []string{}, []string{"free"}} {
			Expect(run(issuer.Token("ann", fakeissuer.Claims{"ent": plans}), "GITHUB_CREATE_AN_ISSUE")).To(refused(402, wire.CodePlanRequired))
		}
		Expect([]reply{run(ann, "GMAIL_SEND_EMAIL"), post(ann, wire.PathStatus, app("github")), post(ann, wire.PathCatalog, app("github"))}).To(HaveEach(succeeded))
	})

	It("is set or lifted by the environment", func() {
		GinkgoT().Setenv("COMPOSIO_API_KEY", key)
		GinkgoT().Setenv("COMPOSIO_BASE_URL", upstream.URL)
		GinkgoT().Setenv("OHARNESS_FREE_CONNECTOR_APPS", "1")
		Expect(options.ReadEnvironment()).To(Succeed())
		Expect(run(ann, "GMAIL_SEND_EMAIL")).To(refused(402, wire.CodePlanRequired))
		GinkgoT().Setenv("OHARNESS_CONNECTORS_FREE", "1")
		Expect(options.ReadEnvironment()).To(Succeed())
		gateway = nil
		Expect(post(ann, wire.PathLink, app("github"))).To(succeeded)
	})
})

var _ = Describe("Memory", func() {
	const notes = `"notes": {"tea": {"description": "Drink", "text": "Green"}}`

	It("is kept per user, and refuses a write that is out of date or past the limits", func() {
		options.DataDir = GinkgoT().TempDir()
		Expect(post(ann, wire.PathMemoryPut, "{"+notes+"}")).To(succeeded)
		Expect(post(ann, wire.PathMemoryPut, "{"+notes+"}")).To(refused(409, wire.CodeConflict))
		Expect(post(ann, wire.PathMemoryPut, `{"notes": {"../a": {"description": "a", "text": "a"}}}`)).To(refused(400, wire.CodeInvalidRequest))
		Expect(post(ann, wire.PathMemoryGet, "{}").Body).To(ContainSubstring("Green"))
		Expect(post(issuer.Token("bob", nil), wire.PathMemoryGet, "{}")).To(answered(`{"user": "bob", "store": "", "revision": ""}`))
		Expect(cloud.New(options)).Error().To(MatchError(ContainSubstring("another gateway")))
	})

	It("has no route without a data directory", func() {
		Expect(post(ann, wire.PathMemoryGet, "{}")).To(refused(404, wire.CodeNotFound))
	})
})
