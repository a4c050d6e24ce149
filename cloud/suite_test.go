package cloud_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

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
	issuer = fakeissuer.Start()
	service = fakecomposio.New(key)
	logs = gbytes.NewBuffer()
	gateway = nil
	upstream = httptest.NewServer(service)
	ann = issuer.Token("ann", nil)
	DeferCleanup(issuer.Close)
	DeferCleanup(upstream.Close)
	options = cloud.Options{
		Issuer: issuer.URL, Audience: fakeissuer.Audience, ComposioKey: key, ComposioURL: upstream.URL,
		FreeApps: 2, RequestsPerMinute: 1000, Logger: slog.New(slog.NewTextHandler(logs, nil)),
	}
	DeferCleanup(func() {
		Expect(string(logs.Contents())).
			NotTo(Or(ContainSubstring(key), ContainSubstring(ann), ContainSubstring("/consent/")))
	})
})

// restartGateway makes the next request start a new gateway, with the options as they are then.
func restartGateway() { gateway = nil }

// post starts a gateway with the options as they are, unless one runs.
func post(token, path, body string) reply {
	GinkgoHelper()
	return postWith(http.Header{}, token, path, body)
}

func postWith(header http.Header, token, path, body string) reply {
	GinkgoHelper()
	if gateway == nil {
		g := must(cloud.New(options))
		DeferCleanup(g.Close)
		gateway = httptest.NewServer(g.Handler())
		DeferCleanup(gateway.Close)
	}
	request := must(http.NewRequestWithContext(context.Background(), http.MethodPost, gateway.URL+path,
		strings.NewReader(body)))
	request.Header = header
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

func execute(token, tool string) reply {
	return post(token, wire.PathExecute, execution(tool, fakecomposio.Version, "{}"))
}

func useConnectorsFile(content string) {
	options.ConnectorsFile = filepath.Join(GinkgoT().TempDir(), "connectors.json")
	Expect(os.WriteFile(options.ConnectorsFile, []byte(content), 0o600)).To(Succeed())
}
