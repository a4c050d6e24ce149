package kubectlharness

import (
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestCLI(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "CLI")
}

// kubeFor serves a fake API server, and returns a client of its pods and Secrets in the namespace "team".
func kubeFor(apiServer http.Handler) *kube {
	server := httptest.NewServer(apiServer)
	DeferCleanup(server.Close)
	config := &rest.Config{Host: server.URL}
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Pod"), meta.RESTScopeNamespace)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Secret"), meta.RESTScopeNamespace)
	objects, err := client.New(config, client.Options{Mapper: mapper})
	Expect(err).NotTo(HaveOccurred())
	return &kube{Client: objects, core: corev1client.NewForConfigOrDie(config), config: config, namespace: "team"}
}
