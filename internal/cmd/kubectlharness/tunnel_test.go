package kubectlharness

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/oharness/oharness-operator/api/v1"
	agentclient "github.com/oharness/oharness-operator/harness/client"
)

// silentCluster has a ready pod, whose port-forwards take streams and never answer. An empty uid means no pod.
func silentCluster(uid *atomic.Value, streams *atomic.Int32) *kube {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/v1/namespaces/team/pods/agent-harness", func(w http.ResponseWriter, r *http.Request) {
		if uid.Load() == "" {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": "team", "name": "agent-harness", "uid": %q},
			"status": {"containerStatuses": [{"name": %q, "ready": true}]}}`, uid.Load(), v1.ContainerName)
	})
	mux.HandleFunc("POST /api/v1/namespaces/team/pods/agent-harness/portforward", func(w http.ResponseWriter, r *http.Request) {
		if _, err := httpstream.Handshake(r, w, []string{portforward.PortForwardProtocolV1Name}); err == nil {
			<-spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(httpstream.Stream, <-chan struct{}) error {
				streams.Add(1)
				return nil
			}).CloseChan()
		}
	})
	server := httptest.NewServer(mux)
	DeferCleanup(server.Close)

	k, mapper := &kube{config: &rest.Config{Host: server.URL}, namespace: "team"}, meta.NewDefaultRESTMapper(nil)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Pod"), meta.RESTScopeNamespace)
	k.core = corev1client.NewForConfigOrDie(k.config)
	var err error
	k.Client, err = client.New(k.config, client.Options{Mapper: mapper})
	Expect(err).NotTo(HaveOccurred())
	return k
}

var _ = DescribeTable("A request that waits in a tunnel ends, and may be repeated,", func(ctx context.Context, next string) {
	var uid atomic.Value
	var streams atomic.Int32
	uid.Store("first")
	t := &tunnel{kube: silentCluster(&uid, &streams), name: "agent"}
	c := &agentclient.Client{URL: "http://localhost", HTTP: &http.Client{Transport: &http.Transport{DialContext: t.dial}}}
	outcome := make(chan error, 1)
	go func() {
		_, err := c.Models(ctx)
		outcome <- err
	}()
	Eventually(ctx, streams.Load).Should(BeEquivalentTo(2))
	Consistently(outcome, podPeriod+podPeriod/4).ShouldNot(Receive(), "the pod is still there")
	uid.Store(next)
	Eventually(ctx, outcome).Should(Receive(Satisfy(passes)))
},
	Entry("when its pod has gone", "", SpecTimeout(30*time.Second)),
	Entry("when its pod has been replaced", "second", SpecTimeout(30*time.Second)),
)
