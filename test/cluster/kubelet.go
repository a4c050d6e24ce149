package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ServeKubelet registers the node, and serves a kubelet's routes for port-forwards and logs, which kubectl harness
// uses. It serves until stop is called.
func (n *Node) ServeKubelet(ctx context.Context) (stop func(), err error) {
	routes := http.NewServeMux()
	routes.HandleFunc("/portForward/{namespace}/{name}", n.portForward)
	routes.HandleFunc("/containerLogs/{namespace}/{name}/{container}", n.containerLogs)
	kubelet := httptest.NewTLSServer(routes)
	address := netip.MustParseAddrPort(kubelet.Listener.Addr().String())
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: nodeName}}
	node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: address.Addr().String()}}
	node.Status.DaemonEndpoints.KubeletEndpoint.Port = int32(address.Port())
	if err := n.cluster.Client.Create(ctx, node); err != nil {
		kubelet.Close()
		return nil, err
	}
	return kubelet.Close, nil
}

func (n *Node) requestedPod(r *http.Request) (*corev1.Pod, error) {
	pod := &corev1.Pod{}
	name := client.ObjectKey{Namespace: r.PathValue("namespace"), Name: r.PathValue("name")}
	return pod, n.cluster.Client.Get(r.Context(), name, pod)
}

// containerLogs serves all that a pod has logged so far. It takes no options, and so does not follow.
func (n *Node) containerLogs(w http.ResponseWriter, r *http.Request) {
	pod, err := n.requestedPod(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	}
	n.mu.Lock()
	runner := n.pods[pod.UID]
	n.mu.Unlock()
	if runner != nil {
		_, _ = io.WriteString(w, n.Logs(client.ObjectKeyFromObject(pod))[runner.logStart:])
	}
}

// portForward serves one client, which opens an error stream and then a data stream for each of its connections.
func (n *Node) portForward(w http.ResponseWriter, r *http.Request) {
	pod, err := n.requestedPod(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	}
	if _, err := httpstream.Handshake(r, w, []string{portforward.PortForwardProtocolV1Name}); err != nil {
		return // The client has been told.
	}
	var relays sync.WaitGroup
	defer relays.Wait()
	ctx, end := context.WithCancel(r.Context())
	defer end()
	streams := make(chan openedStream)
	connection := spdy.NewResponseUpgrader().UpgradeResponse(w, r,
		func(stream httpstream.Stream, accepted <-chan struct{}) error {
			select {
			case streams <- openedStream{Stream: stream, accepted: accepted}:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	if connection == nil {
		return
	}
	defer connection.Close()
	errorStreams := map[string]httpstream.Stream{}
	for {
		select {
		case <-connection.CloseChan():
			return
		case stream := <-streams:
			id := stream.Headers().Get(corev1.PortForwardRequestIDHeader)
			if stream.Headers().Get(corev1.StreamType) == corev1.StreamTypeError {
				errorStreams[id] = stream.Stream
				continue
			}
			errorStream, paired := errorStreams[id]
			if !paired {
				return
			}
			delete(errorStreams, id)
			relays.Go(func() {
				defer connection.RemoveStreams(stream.Stream, errorStream)
				defer errorStream.Close()
				if err := n.relayStream(ctx, stream, pod.Status.PodIP); err != nil {
					_, _ = fmt.Fprint(errorStream, err)
				}
			})
		}
	}
}

// openedStream may be written to once accepted is closed.
type openedStream struct {
	httpstream.Stream
	accepted <-chan struct{}
}

// relayStream joins a data stream to the pod's port that it names, until either side or ctx ends.
func (n *Node) relayStream(ctx context.Context, stream openedStream, podIP string) error {
	select {
	case <-stream.accepted:
	case <-ctx.Done():
		return ctx.Err()
	}
	pod, err := n.Dial(ctx, "tcp", net.JoinHostPort(podIP, stream.Headers().Get(corev1.PortHeader)))
	if err != nil {
		return errors.Join(err, stream.Close())
	}
	var sending sync.WaitGroup
	sending.Go(func() {
		defer pod.Close()
		_, _ = io.Copy(pod, stream)
	})
	_, _ = io.Copy(stream, pod)
	_ = stream.Close() // This ends our half, and the client then ends its own.
	sending.Wait()
	return nil
}
