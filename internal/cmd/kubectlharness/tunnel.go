package kubectlharness

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

// podPollPeriod is how often a forward looks whether its pod is still there.
const podPollPeriod = 2 * time.Second

// tunnel reaches whichever pod a Harness has now. It is a port-forward because the API server's proxy drops the
// Authorization header. Its forwards end with their pod, or with the process.
type tunnel struct {
	kube *kube
	name string

	mu      sync.Mutex
	pod     types.UID
	address string
	ended   chan error
}

func (t *tunnel) httpClient() *http.Client {
	return &http.Client{Transport: &http.Transport{DialContext: t.dial, DisableKeepAlives: true}}
}

// dial also reaches a pod that is draining, which still takes answers.
func (t *tunnel) dial(ctx context.Context, network, _ string) (net.Conn, error) {
	var pod corev1.Pod
	podName := (&v1.Harness{ObjectMeta: metav1.ObjectMeta{Name: t.name}}).ObjectName()
	if err := t.kube.Get(ctx, t.kube.key(podName), &pod); client.IgnoreNotFound(err) != nil {
		return nil, t.kube.withMissingRight(err, "get", "pods/"+podName)
	}
	isReadyHarness := func(c corev1.ContainerStatus) bool { return c.Name == v1.ContainerName && c.Ready }
	if !slices.ContainsFunc(pod.Status.ContainerStatuses, isReadyHarness) {
		h, err := t.kube.harness(ctx, t.name)
		if err == nil {
			err = notServing(h)
		}
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pod != pod.UID || len(t.ended) > 0 {
		if err := t.forward(context.WithoutCancel(ctx), &pod); err != nil {
			return nil, t.kube.withMissingRight(err, "create", "pods/portforward")
		}
	}
	return new(net.Dialer).DialContext(ctx, network, t.address)
}

// dialer prefers WebSocket, and falls back to SPDY as kubectl does.
func (t *tunnel) dialer(pod *corev1.Pod) (httpstream.Dialer, error) {
	url := t.kube.core.RESTClient().Post().
		Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("portforward").URL()
	transport, upgrader, err := spdy.RoundTripperFor(t.kube.config)
	if err != nil {
		return nil, err
	}
	websocket, err := portforward.NewSPDYOverWebsocketDialerForStreaming(url, t.kube.config)
	if err != nil {
		return nil, err
	}
	fallback := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, url)
	shouldFallBack := func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	}
	return portforward.NewFallbackDialerForStreaming(websocket, fallback, shouldFallBack), nil
}

func (t *tunnel) forward(ctx context.Context, pod *corev1.Pod) error {
	dialer, err := t.dialer(pod)
	if err != nil {
		return err
	}
	ctx, end := context.WithCancel(ctx)
	ready := make(chan struct{})
	ended := make(chan error, 1)
	forwarder, err := portforward.NewOnAddressesForStreamingWithContext(ctx, dialer,
		[]string{"127.0.0.1"}, []string{":" + strconv.Itoa(v1.APIPort)}, ready, io.Discard, io.Discard)
	if err != nil {
		end()
		return err
	}
	go func() {
		defer end()
		ended <- forwarder.ForwardPorts()
	}()
	go func() {
		defer end()
		t.awaitGone(ctx, pod)
	}()
	select {
	case err := <-ended:
		if isForbidden(err) {
			return err
		}
		return fmt.Errorf("the pod is %w: %w", errNotServing, err)
	case <-ready:
	}
	ports, err := forwarder.GetPorts()
	if err == nil {
		t.pod = pod.UID
		t.address = "127.0.0.1:" + strconv.Itoa(int(ports[0].Local))
		t.ended = ended
	}
	return err
}

// awaitGone is needed because a node that dials a pod while its network is taken down says nothing for two minutes.
// It polls, so that a user needs no right to watch pods.
func (t *tunnel) awaitGone(ctx context.Context, pod *corev1.Pod) {
	_ = wait.PollUntilContextCancel(ctx, podPollPeriod, false, func(ctx context.Context) (bool, error) {
		var now corev1.Pod
		err := t.kube.Get(ctx, client.ObjectKeyFromObject(pod), &now)
		return apierrors.IsNotFound(err) || err == nil && now.UID != pod.UID, nil
	})
}
