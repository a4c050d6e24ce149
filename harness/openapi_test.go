package harness_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers/legacy"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/api"
)

// openAPISpec is the description with every object closed, so that a field which it lacks is an error.
var openAPISpec = sync.OnceValue(func() *openapi3.T {
	described, err := openapi3.NewLoader().LoadFromFile("../docs/openapi.yaml")
	Expect(err).NotTo(HaveOccurred())
	Expect(described.Validate(context.Background())).To(Succeed())
	var closeObjects func(*openapi3.SchemaRef)
	closeObjects = func(ref *openapi3.SchemaRef) {
		if ref == nil {
			return
		}
		closeObjects(ref.Value.Items)
		for _, property := range ref.Value.Properties {
			ref.Value.AdditionalProperties.Has = new(false)
			closeObjects(property)
		}
	}
	for _, schema := range described.Components.Schemas {
		closeObjects(schema)
	}
	return described
})

// responseRecorder keeps a copy of a reply.
type responseRecorder struct {
	http.ResponseWriter
	status int
	body   bytes.Buffer
}

func (r *responseRecorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

func (r *responseRecorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

func (r *responseRecorder) Write(data []byte) (int, error) {
	r.body.Write(data)
	return r.ResponseWriter.Write(data)
}

// validateResponses fails the test when any reply of the API departs from its description.
func validateResponses(next http.Handler) http.Handler {
	router, err := legacy.NewRouter(openAPISpec())
	Expect(err).NotTo(HaveOccurred())
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer GinkgoRecover()
		reply := &responseRecorder{ResponseWriter: w, status: http.StatusOK}
		next.ServeHTTP(reply, r)
		route, params, err := router.FindRoute(r)
		switch {
		case !strings.HasPrefix(r.URL.Path, "/v1/"):
		case err != nil:
			Expect(reply.status).To(BeNumerically(">=", http.StatusBadRequest), "a route that is not described")
		case w.Header().Get("Content-Type") == "text/event-stream":
			for line := range strings.Lines(reply.body.String()) {
				var event any
				data, isData := strings.CutPrefix(line, "data: ")
				err := json.Unmarshal([]byte(data), &event)
				if isData && err == nil { // The last line is cut short when the client has left.
					Expect(openAPISpec().Components.Schemas["Event"].Value.VisitJSON(event)).To(Succeed())
				}
			}
		default:
			request := &openapi3filter.RequestValidationInput{Request: r, PathParams: params, Route: route}
			response := &openapi3filter.ResponseValidationInput{
				RequestValidationInput: request, Status: reply.status, Header: w.Header(),
				Body: io.NopCloser(&reply.body),
			}
			Expect(openapi3filter.ValidateResponse(context.WithoutCancel(r.Context()), response)).To(Succeed())
		}
	})
}

var _ = Describe("The API", func() {
	It("has exactly the methods that are described for each path", func(ctx context.Context) {
		s := serve(newRig().start(ctx))
		for path, item := range openAPISpec().Paths.Map() {
			example := strings.NewReplacer("{id}", "any", "{turnId}", "any").Replace(path)
			allowed := s.do(ctx, http.MethodTrace, example, "").header.Get("Allow")
			Expect(strings.Split(allowed, ", ")).To(ConsistOf(slices.Collect(maps.Keys(item.Operations()))), path)
		}
	})

	It("gives a browser a key that makes no tickets and ends with the token", func(ctx context.Context) {
		var current atomic.Pointer[string]
		current.Store(new(token))
		s := serveWith(newRig().start(ctx), harness.HandlerOptions{Token: func() string {
			return *current.Load()
		}, Hosts: []string{"chat.example.com"}})
		ticket := s.post(ctx, "/v1/tickets", "").body
		key := "Bearer " + decode[struct{ Key string }](s.post(ctx, "/web/login", ticket, "Authorization", ""),
			http.StatusOK).Key
		Expect(s.post(ctx, "/web/login", ticket)).To(beRefused(http.StatusUnauthorized, api.CodeUnauthorized))
		Expect(s.get(ctx, "/v1/models", "Authorization", key, "Host", "chat.example.com").status).
			To(Equal(http.StatusOK))
		Expect([]response{
			s.post(ctx, "/v1/tickets", "", "Authorization", key),
			s.get(ctx, "/", "Authorization", "", "Host", "other.example.com"),
			s.get(ctx, "/v1/models", "Authorization", key, "Sec-Fetch-Site", "same-site"),
		}).To(HaveEach(beRefused(http.StatusForbidden, api.CodeForbidden)))
		Expect(s.get(ctx, "/", "Authorization", "").header.Get("Content-Security-Policy")).
			To(HavePrefix("default-src 'none'"))
		current.Store(new("rotated"))
		Expect(s.get(ctx, "/v1/models", "Authorization", key)).
			To(beRefused(http.StatusUnauthorized, api.CodeUnauthorized))
	})
})
