package cloud_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/oharness/oharness-operator/cloud"
	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/test/fakecomposio"
)

var _ = It("A gateway that is stopped finishes the execution that is under way", func(ctx context.Context) {
	service.Connect("ann", "gmail")
	serving, stop := context.WithCancel(ctx)
	defer stop()
	stopped := make(chan error, 1)
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer GinkgoRecover()
		if strings.Contains(r.URL.Path, "/execute/") {
			stop()
			Consistently(stopped).ShouldNot(Receive())
		}
		service.ServeHTTP(w, r)
	}))
	defer slow.Close()
	options.ComposioURL = slow.URL
	go func() { stopped <- cloud.Serve(serving, options, "127.0.0.1:0", "") }()
	Eventually(logs, "20s").Should(gbytes.Say("serving"))

	address := regexp.MustCompile(`api=(\S+)`).FindStringSubmatch(string(logs.Contents()))[1]
	request := must(http.NewRequestWithContext(ctx, http.MethodPost, "http://"+address+wire.PathExecute,
		strings.NewReader(execution("GMAIL_SEND_EMAIL", fakecomposio.Version, "{}"))))
	request.Header.Set("Authorization", "Bearer "+ann)
	Expect(http.DefaultClient.Do(request)).
		To(And(HaveHTTPStatus(http.StatusOK), HaveHTTPBody(ContainSubstring(`"successful":true`))))
	Eventually(stopped, "20s").Should(Receive(BeNil()))
})
