package harness_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/api"
)

const token = "open-sesame"

// apiServer is a harness's API over real HTTP.
type apiServer struct{ *httptest.Server }

type response struct {
	status int
	header http.Header
	body   string
}

func serve(r *rig) apiServer {
	return serveWith(r, harness.HandlerOptions{Token: func() string { return token }})
}

func serveWith(r *rig, options harness.HandlerOptions) apiServer {
	server := httptest.NewServer(validateResponses(r.Handler(options)))
	DeferCleanup(server.Close)
	return apiServer{server}
}

// open sends a request with the token. Headers come in pairs of name and value.
func (s apiServer) open(ctx context.Context, method, path, body string, headers ...string) *http.Response {
	GinkgoHelper()
	request, err := http.NewRequestWithContext(ctx, method, s.URL+path, strings.NewReader(body))
	Expect(err).NotTo(HaveOccurred())
	request.Header.Set("Authorization", "Bearer "+token)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	reply, err := s.Client().Do(request)
	Expect(err).NotTo(HaveOccurred())
	return reply
}

func (s apiServer) do(ctx context.Context, method, path, body string, headers ...string) response {
	GinkgoHelper()
	reply := s.open(ctx, method, path, body, headers...)
	data, err := io.ReadAll(reply.Body)
	Expect(err).NotTo(HaveOccurred())
	Expect(reply.Body.Close()).To(Succeed())
	return response{reply.StatusCode, reply.Header, string(data)}
}

func (s apiServer) get(ctx context.Context, path string, headers ...string) response {
	GinkgoHelper()
	return s.do(ctx, http.MethodGet, path, "", headers...)
}

func (s apiServer) post(ctx context.Context, path, body string, headers ...string) response {
	GinkgoHelper()
	return s.do(ctx, http.MethodPost, path, body, headers...)
}

func decode[T any](r response, status int) (value T) {
	GinkgoHelper()
	Expect(r.status).To(Equal(status), r.body)
	Expect(json.Unmarshal([]byte(r.body), &value)).To(Succeed())
	return value
}

func beRefused(status int, code api.Code) types.GomegaMatcher {
	return WithTransform(func(r response) *api.Error { return decode[api.ErrorReply](r, status).Error }, haveCode(code))
}

func (r *rig) metrics(ctx context.Context) string {
	recorder := httptest.NewRecorder()
	r.MetricsHandler().ServeHTTP(recorder, httptest.NewRequestWithContext(ctx, http.MethodGet, "/metrics", nil))
	return recorder.Body.String()
}
