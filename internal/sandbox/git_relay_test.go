package sandbox

import (
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"
)

func TestGitIsToldWhenNoHarnessConnects(t *testing.T) {
	g := NewWithT(t)
	reply := httptest.NewRecorder()
	request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/https/example.com/a/info/refs", nil)
	new(gitRelay).forward(reply, request)
	g.Expect(reply.Code).To(Equal(http.StatusServiceUnavailable))
	g.Expect(reply.Body.String()).To(ContainSubstring("not connected"))
}
