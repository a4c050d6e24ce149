package cloud_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/oharness/oharness-operator/cloud/wire"
)

var _ = Describe("The issuer's keys", func() {
	// publish puts another key before the issuer's own.
	publish := func(other string) {
		own := httptest.NewRecorder()
		issuer.Config.Handler.ServeHTTP(own, httptest.NewRequest(http.MethodGet, "/.well-known/jwks.json", nil))
		set := strings.Replace(own.Body.String(), "[", "["+other+",", 1)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, set)
		}))
		DeferCleanup(server.Close)
		options.JWKSURL = server.URL
	}

	DescribeTable("are used after one that cannot be", func(other string) {
		publish(other)
		Expect(post(ann, wire.PathCatalog, "{}")).To(succeeded)
	},
		Entry("of an unknown type", `{"kty": "future", "pub": "AAAA"}`),
		Entry("on an unknown curve", `{"kty": "EC", "crv": "secp256k1", "x": "AAAA", "y": "AAAA"}`),
		Entry("for key agreement", `{"kty": "OKP", "crv": "X25519", "x": "AAAA"}`),
		Entry("that is damaged", `{"kty": "RSA", "n": "!"}`),
		Entry("that is symmetric", `{"kty": "oct", "k": "AAAA"}`),
		Entry("that is no object", `7, null`),
	)

	It("are refused over the limit, which the log names", func() {
		publish(`"` + strings.Repeat("a", 1<<20) + `"`)
		Expect(post(ann, wire.PathCatalog, "{}")).To(refused(503, wire.CodeUnavailable))
		Expect(logs).To(gbytes.Say("1 MiB"))
	})
})
