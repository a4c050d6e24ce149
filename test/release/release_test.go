// Package release_test holds what the Makefile gives to users to what the manual says of it.
package release_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

const root = "../.."

func TestRelease(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Release")
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func run(ctx context.Context, program string, args ...string) string {
	GinkgoHelper()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = root
	out, err := cmd.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", out)
	return string(out)
}

var _ = Describe("The programs of a tag", Ordered, func() {
	var bin string

	BeforeAll(func(ctx context.Context) {
		bin = GinkgoT().TempDir()
		run(ctx, "make", "build", "BIN="+bin, "TAG=v1.2.3")
	})

	DescribeTable("print it for --version",
		func(ctx context.Context, program string) {
			Expect(run(ctx, filepath.Join(bin, program), "--version")).To(HaveSuffix(" version v1.2.3\n"))
		},
		Entry(nil, "oharness"), Entry(nil, "oharness-operator"), Entry(nil, "oharness-cloud"),
		Entry(nil, "kubectl-harness"),
	)

	DescribeTable("log it first, even when they cannot start",
		func(ctx context.Context, program string, args ...string) {
			cmd := exec.CommandContext(ctx, filepath.Join(bin, program), args...)
			cmd.Dir = GinkgoT().TempDir()
			cmd.Env = []string{"KUBECONFIG=broken"}
			Expect(os.WriteFile(filepath.Join(cmd.Dir, "broken"), []byte("{"), 0o600)).To(Succeed())
			log, err := cmd.CombinedOutput()
			Expect(err).To(HaveOccurred())
			first, _, _ := strings.Cut(string(log), "\n")
			Expect(first).To(ContainSubstring(`"msg":"starting","version":"v1.2.3"`))
		},
		Entry(nil, "oharness", "serve", "--listen=nowhere", "--web-host=ignored"),
		Entry(nil, "oharness", "sandbox", "--dir=."), Entry(nil, "oharness-operator"), Entry(nil, "oharness-cloud"),
	)

	It("get it the same way from the Dockerfile", func(ctx context.Context) {
		stamp := regexp.MustCompile(`-X \S+=`).FindString(run(ctx, "make", "--dry-run", "build"))
		Expect(stamp).NotTo(BeEmpty())
		Expect(os.ReadFile(root + "/Dockerfile")).To(ContainSubstring(stamp + "$VERSION"))
	})
})

var _ = Describe("install.yaml", func() {
	var dist string

	BeforeEach(func() {
		dist = GinkgoT().TempDir()
		assets := os.Getenv("KUBEBUILDER_ASSETS")
		Expect(assets).NotTo(BeEmpty(), "run this suite with make test")
		GinkgoT().Setenv("PATH", assets+string(os.PathListSeparator)+os.Getenv("PATH"))
		GinkgoT().Setenv("KUBECONFIG", filepath.Join(dist, "kubeconfig"))
		GinkgoT().Setenv("KUBECACHEDIR", filepath.Join(dist, "cache"))
	})

	It("installs the operator on a fresh API server in one plain apply", func(ctx context.Context) {
		server := &envtest.Environment{UseExistingCluster: new(false)}
		must(server.Start())
		DeferCleanup(server.Stop)
		Expect(os.WriteFile(os.Getenv("KUBECONFIG"), server.KubeConfig, 0o600)).To(Succeed())
		file := filepath.Join(dist, "install.yaml")
		settings := []string{"DIST=" + dist, "REGISTRY=registry.example.com:5000/you", "TAG=v1.2.3"}

		run(ctx, "make", append(settings, "manifest")...)
		Expect(os.ReadFile(file)).NotTo(ContainSubstring("oharness.local"))
		Expect(run(ctx, "kubectl", "apply", "-f", file)).NotTo(ContainSubstring("Warning"))
		run(ctx, "kubectl", "wait", "--for=condition=Established", "crd", "--all")
		run(ctx, "kubectl", "apply", "-k", "config/samples")
		operator := func() string {
			return run(ctx, "kubectl", "-n", "oharness-system", "get", "deployment/oharness-operator",
				"-o", "jsonpath={.spec.template.spec.containers[0]['image', 'args']}")
		}
		Expect(operator()).To(And(HavePrefix("registry.example.com:5000/you/oharness-operator:v1.2.3 "),
			ContainSubstring(`"--harness-image=registry.example.com:5000/you/oharness:v1.2.3"`)))

		By("make deploy upgrades it")
		run(ctx, "make", append(settings, "deploy", "TAG=v1.3.0")...)
		Expect(operator()).To(And(ContainSubstring("v1.3.0"), Not(ContainSubstring("v1.2.3"))))
	})

	DescribeTable("for OpenShift names no id in a pod",
		func(ctx context.Context, kustomization, wanted string) {
			run(ctx, "make", "manifest", "DIST="+dist, "KUSTOMIZATION="+kustomization)
			Expect(os.ReadFile(filepath.Join(dist, "install.yaml"))).
				To(And(ContainSubstring(wanted), Not(MatchRegexp(`(runAsUser|runAsGroup|fsGroup): \d`))))
		},
		Entry(nil, "config/openshift", "- --platform-user-ids\n"),
		Entry(nil, "config/openshift/cloud", "claimName: oharness-cloud"),
	)
})
