package controllers_test

import (
	"net"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/oharness/oharness-operator/controllers"
)

var _ = Describe("The operator", func() {
	It("lists Secrets and ConfigMaps as metadata or by its label, and reads only those that are referred to", func() {
		w.putSecret("unrelated", "a", "b")
		w.putSecret("audit", "path", goodPath)
		w.serve(audited, "")
		w.operator.stop()
		Expect(w.operator.reads).To(ContainElement(ContainSubstring("/secrets/audit ")))
		for _, read := range w.operator.reads {
			if strings.Contains(read, "/secrets") || strings.Contains(read, "/configmaps") {
				Expect(read).To(Or(
					ContainSubstring("PartialObjectMetadata"), ContainSubstring("labelSelector=oharness.dev"),
					ContainSubstring("/secrets/audit "),
				))
			}
		}
	})

	It("acts only while it holds the lease, and hands it over", func() {
		options := lab.OperatorOptions()
		options.Namespaces = []string{w.namespace}
		options.LeaderElection = true
		options.LeaderElectionNamespace = shippedAccount.Namespace
		leader := runOperator(shippedAccount, options, 0)
		w.putPlugins("")
		Eventually(leader.written).ShouldNot(BeEmpty())
		standby := runOperator(shippedAccount, options, 0)
		w.create(newHarness("agent", ""))
		w.awaitRevision(1)
		Expect(standby.written()).To(BeEmpty())
		leader.stop()
		w.patch("instructions: new")
		w.awaitRevision(2)
	})

	It("shows its metrics to those whom the API server allows, and to nobody else", func() {
		free := must(new(net.ListenConfig).Listen(bg, "tcp", "127.0.0.1:0"))
		options := lab.OperatorOptions()
		options.Namespaces = []string{w.namespace}
		options.MetricsAddress = free.Addr().String()
		Expect(free.Close()).To(Succeed())
		runOperator(shippedAccount, options, 0)
		bearer := func(account string) string {
			w.create(&corev1.ServiceAccount{ObjectMeta: named(account)})
			return "Bearer " + must(lab.Token(bg, w.namespace, account))
		}
		must(lab.Kubectl(bg, "", "create", "clusterrolebinding", w.namespace, "--clusterrole=oharness-metrics-reader",
			"--serviceaccount="+w.namespace+":scraper"))
		selfSigned := must(rest.HTTPClientFor(&rest.Config{TLSClientConfig: rest.TLSClientConfig{Insecure: true}}))
		scrape := func(authorization string) (*http.Response, error) {
			url := "https://" + options.MetricsAddress + "/metrics"
			request := must(http.NewRequestWithContext(bg, http.MethodGet, url, nil))
			request.Header.Set("Authorization", authorization)
			return selfSigned.Do(request)
		}
		Eventually(scrape).WithArguments("").Should(HaveHTTPStatus(http.StatusUnauthorized))
		Eventually(scrape).WithArguments(bearer("stranger")).Should(HaveHTTPStatus(http.StatusForbidden))
		Eventually(scrape).WithArguments(bearer("scraper")).Should(HaveHTTPBody(ContainSubstring("go_goroutines")))
	})

	It("refuses to run without an image", func() {
		Expect(controllers.Run(bg, lab.Config, controllers.Options{MaxConcurrentRollouts: 1})).
			To(MatchError(ContainSubstring("image")))
	})
})
