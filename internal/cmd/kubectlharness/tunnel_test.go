package kubectlharness

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"

	v1 "github.com/oharness/oharness-operator/api/v1"
	agentclient "github.com/oharness/oharness-operator/harness/client"
)

// silentCluster has a ready pod, whose port-forwards take streams and never answer. An empty uid means no pod.
func silentCluster(uid *atomic.Value, streams *atomic.Int32) *kube {
	const podPath = "/api/v1/namespaces/team/pods/agent-harness"
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+podPath, func(w http.ResponseWriter, r *http.Request) {
		if uid.Load() == "" {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "Pod",
			"metadata": {"namespace": "team", "name": "agent-harness", "uid": %q},
			"status": {"containerStatuses": [{"name": %q, "ready": true}]}}`, uid.Load(), v1.ContainerName)
	})
	mux.HandleFunc("POST "+podPath+"/portforward", func(w http.ResponseWriter, r *http.Request) {
		if _, err := httpstream.Handshake(r, w, []string{portforward.PortForwardProtocolV1Name}); err == nil {
			<-spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(httpstream.Stream, <-chan struct{}) error {
				streams.Add(1)
				return nil
			}).CloseChan()
		}
	})
	return kubeFor(mux)
}

var _ = DescribeTable("A request in a tunnel ends, and may be repeated,", func(ctx context.Context, next string) {
	var uid atomic.Value
	var streams atomic.Int32
	uid.Store("first")
	t := &tunnel{kube: silentCluster(&uid, &streams), name: "agent"}
	c := &agentclient.Client{URL: "http://localhost", HTTP: t.httpClient()}
	outcome := make(chan error, 1)
	go func() {
		_, err := c.Models(ctx)
		outcome <- err
	}()
	Eventually(ctx, streams.Load).Should(BeEquivalentTo(2))
	Consistently(outcome, podPollPeriod+podPollPeriod/4).ShouldNot(Receive(), "the pod is still there")
	uid.Store(next)
	Eventually(ctx, outcome).Should(Receive(Satisfy(isTransient)))
},
	Entry("when its pod has gone", "", SpecTimeout(30*time.Second)),
	Entry("when its pod has been replaced", "second", SpecTimeout(30*time.Second)),
)
