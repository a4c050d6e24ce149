//go:build compat

package compat_test

import (
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/test/compat/release"
)

const routesFile = "routes.yaml"

// routes lists "METHOD /path" for each port.
type routes map[string][]string

func describeRoutes(r release.Release) {
	It("the harness and the gateway keep their routes", Label("routes"), func(ctx context.Context) {
		released := load[routes](r.Fixtures(), routesFile)
		Expect(released).NotTo(BeEmpty())
		Expect(unservedRoutes(ctx, today, released)).To(BeEmpty())
	})
}

// declaredRoutes reads the routes from a release's OpenAPI description and wire constants.
func declaredRoutes(source string) routes {
	declared := routes{
		"harness status": {"GET /healthz", "GET /readyz", "GET /metrics", "GET /status"},
		"gateway status": {"GET /healthz", "GET /readyz", "GET /metrics"},
	}
	described := must(openapi3.NewLoader().LoadFromFile(filepath.Join(source, "docs", "openapi.yaml")))
	for path, item := range described.Paths.Map() {
		for method := range item.Operations() {
			declared["harness"] = append(declared["harness"], method+" "+path)
		}
	}
	slices.Sort(declared["harness"])
	constant := regexp.MustCompile(`Path\w+ += "(/api/[^"]+)"`)
	for _, file := range must(filepath.Glob(filepath.Join(source, "cloud", "wire", "*.go"))) {
		for _, match := range constant.FindAllStringSubmatch(string(must(os.ReadFile(file))), -1) {
			declared["gateway"] = append(declared["gateway"], "POST "+match[1])
		}
	}
	return declared
}

// unservedRoutes tries each route on the running programs. A route is served unless its method is refused, or its reply
// is that for a path which never existed.
func unservedRoutes(ctx context.Context, version programs, wanted routes) (unserved []string) {
	s := newSite(homeTemplate)
	s.startGateway(ctx, version)
	s.startHarness(ctx, version)
	addresses := map[string]string{
		"harness": s.harness.API, "harness status": s.harness.Status,
		"gateway": s.gateway.API, "gateway status": s.gateway.Status,
	}
	parameter := regexp.MustCompile(`\{\w+\}`)
	for port, list := range wanted {
		for _, route := range list {
			method, path, _ := strings.Cut(parameter.ReplaceAllString(route, "absent"), " ")
			_, noSuchRoute := request(ctx, method, addresses[port]+"/no/such/route", "", "{}")
			status, reply := request(ctx, method, addresses[port]+path, "", "{}")
			if status == http.StatusMethodNotAllowed || reply == noSuchRoute {
				unserved = append(unserved, port+": "+route)
			}
		}
	}
	return unserved
}

func request(ctx context.Context, method, url, token, body string) (status int, reply string) {
	GinkgoHelper()
	r := must(http.NewRequestWithContext(ctx, method, url, strings.NewReader(body)))
	r.Header.Set("Accept", "application/json")
	r.Header.Set("Content-Type", "application/json")
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	response := must(http.DefaultClient.Do(r))
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}
