// Package cluster is a Kubernetes for the demo and the tests that needs no root and no container runtime: a real API
// server, the operator under the rights that it is shipped with, and a stand-in node that runs each pod's real binary
// as a local process. There is no garbage collector and no Service network.
package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers"
	harnessclient "github.com/oharness/oharness-operator/harness/client"
)

const (
	// Image is the operator's default. The node runs its binary for this repository under any tag.
	Image = imageRepository + ":dev"
	// SystemNamespace holds the operator's ServiceAccount.
	SystemNamespace = "oharness-system"

	imageRepository = "oharness.local/oharness"
)

// Cluster is a running control plane with the operator's manifests applied.
type Cluster struct {
	// Client and Config have all rights, and so has the file Kubeconfig.
	Client     client.WithWatch
	Config     *rest.Config
	Kubeconfig string
	Node       *Node

	env *envtest.Environment
}

// Start starts the control plane from the binaries in $KUBEBUILDER_ASSETS. The project's root is root, and all state
// goes into dir. With a harness binary, the node is started too.
func Start(ctx context.Context, root, dir, binary string) (_ *Cluster, err error) {
	if os.Getenv("KUBEBUILDER_ASSETS") == "" {
		return nil, errors.New("KUBEBUILDER_ASSETS is not set; the Makefile installs the control plane and sets it")
	}
	c := &Cluster{
		env: &envtest.Environment{UseExistingCluster: new(false)}, Kubeconfig: filepath.Join(dir, "kubeconfig"),
	}
	c.env.ControlPlane.GetAPIServer().Configure().
		Set("disable-admission-plugins").Set("enable-admission-plugins", "OwnerReferencesPermissionEnforcement").
		Set("service-cluster-ip-range", "10.0.0.0/16")
	c.Config, err = c.env.Start()
	if err != nil {
		return nil, fmt.Errorf("start the control plane: %w", err)
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, c.Stop())
		}
	}()
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), v1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	if err := os.WriteFile(c.Kubeconfig, c.env.KubeConfig, 0o600); err != nil {
		return nil, err
	}
	if _, err := c.Kubectl(ctx, "", "apply", "-k", filepath.Join(root, "config", "default")); err != nil {
		return nil, err
	}
	if _, err := c.Kubectl(ctx, "", "wait", "--for=condition=Established", "crd", "--all"); err != nil {
		return nil, err
	}
	c.Client, err = client.NewWithWatch(c.Config, client.Options{Scheme: scheme})
	if err != nil || binary == "" {
		return c, err
	}
	c.Node, err = startNode(ctx, c, filepath.Join(dir, "node"), binary)
	return c, err
}

// Stop ends the pods' processes and the control plane.
func (c *Cluster) Stop() error {
	if c.Node != nil {
		c.Node.stop()
	}
	return c.env.Stop()
}

// kubectlTimeout ends a call that would wait for ever, as the deletion of an object with a finalizer may.
const kubectlTimeout = 3 * time.Minute

// Kubectl runs kubectl and returns its output.
func (c *Cluster) Kubectl(ctx context.Context, input string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, kubectlTimeout)
	defer cancel()
	kubectl := filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), "kubectl")
	cacheDir := filepath.Join(filepath.Dir(c.Kubeconfig), "cache")
	flags := []string{"--kubeconfig", c.Kubeconfig, "--cache-dir", cacheDir}
	cmd := exec.CommandContext(ctx, kubectl, append(flags, args...)...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, &stderr)
	}
	return string(out), err
}

// Token returns a token of a ServiceAccount, for these audiences or else the API server.
func (c *Cluster) Token(ctx context.Context, namespace, account string, audiences ...string) (string, error) {
	const week = 7 * 24 * 3600
	spec := authenticationv1.TokenRequestSpec{Audiences: audiences, ExpirationSeconds: new(int64(week))}
	request := &authenticationv1.TokenRequest{Spec: spec}
	subject := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: account}}
	err := c.Client.SubResource("token").Create(ctx, subject, request)
	return request.Status.Token, err
}

// As returns the config of a ServiceAccount.
func (c *Cluster) As(ctx context.Context, namespace, account string) (_ *rest.Config, err error) {
	config := rest.AnonymousClientConfig(c.Config)
	config.BearerToken, err = c.Token(ctx, namespace, account)
	return config, err
}

// OperatorOptions returns those of an operator that reaches this node's pods.
func (c *Cluster) OperatorOptions() controllers.Options {
	return controllers.Options{HarnessImage: Image, MaxConcurrentRollouts: 5, DialPod: c.Node.Dial}
}

// Connect returns a client of the Harness's present pod.
func (c *Cluster) Connect(ctx context.Context, harness *v1.Harness) (*harnessclient.Client, error) {
	name := client.ObjectKey{Namespace: harness.Namespace, Name: harness.ObjectName()}
	var token corev1.Secret
	var pod corev1.Pod
	if err := errors.Join(c.Client.Get(ctx, name, &token), c.Client.Get(ctx, name, &pod)); err != nil {
		return nil, err
	}
	address, err := c.Node.address(pod.Status.PodIP, v1.APIPort)
	return &harnessclient.Client{URL: "http://" + address, Token: string(token.Data[v1.TokenKey])}, err
}
