package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const nodeName = "stand-in"

// Node stands in for the scheduler, the volume binder and a kubelet. It takes no pod with a nodeSelector, binds the
// claims of every storage class that exists, and gives pods made-up addresses that [Node.Dial] reaches.
type Node struct {
	cluster     *Cluster
	dir, binary string
	end         context.CancelFunc
	running     sync.WaitGroup

	mu        sync.Mutex
	pods      map[types.UID]*podRunner
	lastIP    netip.Addr
	addresses map[string]string
	images    map[string]bool
}

func startNode(ctx context.Context, c *Cluster, dir, binary string) (*Node, error) {
	n := &Node{
		cluster: c, dir: dir, binary: binary, lastIP: netip.MustParseAddr("10.244.0.1"),
		pods: map[types.UID]*podRunner{}, addresses: map[string]string{},
		images: map[string]bool{imageRepository: true},
	}
	err := c.Client.Create(ctx, &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{
			Name: "standard", Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"},
		},
		Provisioner: "oharness.dev/stand-in", AllowVolumeExpansion: new(true),
	})
	err = errors.Join(err, os.MkdirAll(filepath.Join(dir, "logs"), 0o700))
	if err != nil {
		return nil, err
	}
	watched, err := cache.New(c.Config, cache.Options{Scheme: c.Client.Scheme()})
	if err != nil {
		return nil, err
	}
	pods, err := watched.GetInformer(ctx, &corev1.Pod{})
	if err != nil {
		return nil, err
	}
	ctx, n.end = context.WithCancel(context.WithoutCancel(ctx))
	_, err = pods.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(pod any) { n.onPodEvent(ctx, pod, false) },
		UpdateFunc: func(_, pod any) { n.onPodEvent(ctx, pod, false) },
		DeleteFunc: func(pod any) { n.onPodEvent(ctx, pod, true) },
	})
	n.running.Go(func() { _ = watched.Start(ctx) }) // It fails only when it is started twice.
	return n, err
}

func (n *Node) stop() {
	n.end()
	n.running.Wait()
}

func (n *Node) onPodEvent(ctx context.Context, object any, gone bool) {
	pod, ok := object.(*corev1.Pod)
	if !ok {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	runner := n.pods[pod.UID]
	if runner == nil {
		n.lastIP = n.lastIP.Next()
		runner = newPodRunner(ctx, n, pod, n.lastIP.String())
		n.pods[pod.UID] = runner
	}
	runner.notifyChange()
	if gone || pod.DeletionTimestamp != nil {
		runner.terminate(errDeleted)
	}
}

// AddImage makes an image's repository one that can be pulled.
func (n *Node) AddImage(repository string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.images[repository] = true
}

func (n *Node) hasImage(image string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	repository, _, _ := strings.Cut(image, ":")
	return n.images[repository]
}

// Evict does what a kubelet under pressure does: it kills the pod's process, and leaves the pod as failed.
func (n *Node) Evict(pod *corev1.Pod) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.pods[pod.UID].terminate(errEvicted)
}

// Crash kills the pod's process, which is then restarted.
func (n *Node) Crash(pod *corev1.Pod) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.pods[pod.UID].process.Load().Kill()
}

// Logs returns what all pods of this name have logged.
func (n *Node) Logs(pod client.ObjectKey) string {
	text, _ := os.ReadFile(n.logFile(pod)) // A pod that never ran has no log.
	return string(text)
}

func (n *Node) logFile(pod client.ObjectKey) string {
	return filepath.Join(n.dir, "logs", pod.Namespace+"_"+pod.Name+".log")
}

// VolumeDir returns the directory that holds a claim's data.
func (n *Node) VolumeDir(claim *corev1.PersistentVolumeClaim) string {
	return filepath.Join(n.dir, "volumes", string(claim.UID))
}

// MountDir returns the directory that holds any other volume of a pod.
func (n *Node) MountDir(pod *corev1.Pod, volume string) string {
	return filepath.Join(n.dir, "pods", string(pod.UID), volume)
}

// Route sends connections to a pod's port to a local address, or with "" to nowhere.
func (n *Node) Route(podIP string, port int, to string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.addresses[net.JoinHostPort(podIP, strconv.Itoa(port))] = to
}

func (n *Node) address(podIP string, port int) (string, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if local := n.addresses[net.JoinHostPort(podIP, strconv.Itoa(port))]; local != "" {
		return local, nil
	}
	return "", fmt.Errorf("no pod at %q listens on port %d", podIP, port)
}

// Dial connects to a pod's address, and to no other.
func (n *Node) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	pod, err := netip.ParseAddrPort(address)
	if err == nil {
		address, err = n.address(pod.Addr().String(), int(pod.Port()))
	}
	if err != nil {
		return nil, err
	}
	return new(net.Dialer).DialContext(ctx, network, address)
}
