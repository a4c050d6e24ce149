package oharness_test

import (
	"context"
	"io"
	"net/http"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/client"
	"github.com/oharness/oharness-operator/test/binary"
	. "github.com/oharness/oharness-operator/test/testbed"
)

func TestCommand(t *testing.T) { RunSuite(t, "The oharness command") }

// oharness is the path of the built command.
var oharness string

var _ = BeforeSuite(func(ctx context.Context) {
	oharness = Must(binary.Build(ctx, "cmd/oharness", GinkgoT().TempDir()))
})

// launch serves the real binary until the test ends.
func launch(home string, args ...string) (*binary.Server, *client.Client) {
	GinkgoHelper()
	server := Must(binary.Harness(context.Background(), oharness, home, args...))
	DeferCleanup(server.Kill)
	return server, &client.Client{URL: server.API}
}

func get(ctx context.Context, url string) string {
	GinkgoHelper()
	response := Must(http.DefaultClient.Do(Must(http.NewRequestWithContext(ctx, http.MethodGet, url, nil))))
	defer response.Body.Close()
	Expect(response).To(HaveHTTPStatus(http.StatusOK))
	return string(Must(io.ReadAll(response.Body)))
}
