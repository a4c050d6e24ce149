//go:build e2e

// Package e2e_test runs the images on a real kubelet, in the disposable cluster of E2E_KUBECONFIG.
package e2e_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

const (
	namespace = "oharness-e2e"
	system    = "oharness-system"
	outside   = "http://outside." + namespace + ".svc:8080"
	// marker stands for a secret.
	marker      = "s3cr3t-m4rk3r"
	composioKey = "c0mp0s10-k3y"
	gitPassword = "g1t-p4ssw0rd-0f-th3-r0b0t"

	defaultTimeout = 2 * time.Minute
)

var (
	bg = context.Background()
	// inside reaches the cluster's Services, as a pod of the namespace does.
	inside *http.Client
)

func TestE2E(t *testing.T) {
	if os.Getenv("E2E_KUBECONFIG") == "" {
		t.Fatal("run this suite with make e2e")
	}
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(defaultTimeout)
	SetDefaultEventuallyPollingInterval(300 * time.Millisecond)
	RunSpecs(t, "Real node")
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

// command runs in the project's root, and knows no cluster but the suite's.
func command(program string, args ...string) *exec.Cmd { return commandUntil(bg, program, args...) }

func commandUntil(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = "../.."
	cmd.Env = append(os.Environ(), "KUBECONFIG="+os.Getenv("E2E_KUBECONFIG"))
	return cmd
}

func execute(input, program string, args ...string) (string, error) {
	cmd := command(program, args...)
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w: %s%s", program, strings.Join(args, " "), err, out, &stderr)
	}
	return string(out), err
}

// kubectl splits its line at spaces, and acts in the suite's namespace unless the line names another.
func kubectl(line string, more ...string) string {
	GinkgoHelper()
	return must(execute("", "kubectl", append(strings.Fields("-n "+namespace+" "+line), more...)...))
}

func apply(manifest string) {
	GinkgoHelper()
	must(execute(manifest, "kubectl", "-n", namespace, "apply", "-f", "-"))
}

func secret(name, fields string) {
	GinkgoHelper()
	apply(fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: %s}\nstringData: {%s}", name, fields))
}

// plugins sets the entries that follow the fake model's in the set of that name.
func plugins(name, entries string) {
	GinkgoHelper()
	apply(fmt.Sprintf(`apiVersion: oharness.dev/v1
kind: RuntimePluginSet
metadata: {name: %s}
spec: {plugins: [{id: model-openai, configSecretRef: {name: model}}, %s]}`, name, entries))
}

func harnessManifest(name, set, spec string) string {
	const format = "apiVersion: oharness.dev/v1\nkind: Harness\nmetadata: {name: %s}\n" +
		"spec: {pluginSetRefs: [{name: %s}], %s}"
	return fmt.Sprintf(format, name, set, spec)
}

// deploy applies a Harness with a set of its own, and waits until it is ready.
func deploy(name, entries, spec string) *agent {
	GinkgoHelper()
	plugins(name, entries)
	if !strings.Contains(spec, "model:") {
		spec = "model: openai/fake, " + spec
	}
	apply(harnessManifest(name, name, spec))
	return connect(name)
}

func fetch(c *http.Client, method, address, token string) (int, string) {
	GinkgoHelper()
	request := must(http.NewRequestWithContext(bg, method, address, nil))
	request.Header.Set("Authorization", "Bearer "+token)
	response := must(c.Do(request))
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

// firstMatch starts a program that runs until the test ends, and returns the first match in its output.
func firstMatch(cmd *exec.Cmd, pattern string) string {
	GinkgoHelper()
	output := must(cmd.StdoutPipe())
	Expect(cmd.Start()).To(Succeed())
	DeferCleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if match := regexp.MustCompile(pattern).FindString(lines.Text()); match != "" {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return match
		}
	}
	Fail(cmd.String() + " printed no " + pattern)
	return ""
}

func install() {
	must(execute("", "kubectl", "apply", "-k", "config/default"))
	kubectl("wait --for=condition=Established crd/harnesses.oharness.dev crd/runtimepluginsets.oharness.dev " +
		"crd/harnessruns.oharness.dev crd/harnesstriggers.oharness.dev")
	kubectl("-n " + system + " rollout status --timeout=2m deployment/oharness-operator")
}

var _ = BeforeSuite(func() {
	apply(`{apiVersion: v1, kind: Namespace, metadata: {name: ` + namespace + `,
  labels: {pod-security.kubernetes.io/enforce: restricted}}}`)
	DeferCleanup(func() {
		// It has broken pods, and Harnesses whose Secrets are gone.
		kubectl("delete namespace --timeout=3m " + namespace)
		must(execute("", "kubectl", "delete", "--ignore-not-found", "-k", "config/default"))
	})
	install()
	apply(`{apiVersion: v1, kind: Pod, metadata: {name: outside, labels: {app: outside}},
  spec: {terminationGracePeriodSeconds: 0, containers: [{name: main,
  image: "oharness.local/outside:dev",
  env: [{name: COMPOSIO_API_KEY, value: ` + composioKey + `}, {name: GIT_PASSWORD, value: ` + gitPassword + `}],
  readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1}, ` + restricted + `}]}}`)
	kubectl("expose pod outside --port=8080")
	kubectl("wait --for=condition=Ready --timeout=2m pod/outside")
	secret("model", `baseURL: "`+outside+`/model/", apiKey: `+marker+"-0001")
	proxy := &url.URL{Scheme: "http", Host: forwardOutside()}
	inside = &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy), MaxIdleConnsPerHost: 64}}
})

var _ = JustAfterEach(func() {
	if CurrentSpecReport().Failed() {
		GinkgoWriter.Println(kubectl("get ohar,pods -o wide"), kubectl("get events --sort-by=.lastTimestamp"))
		GinkgoWriter.Println("The proxy said:", kubectl("logs outside --tail=5"))
	}
})

// The cleanup's output buries a failure, so each is repeated, on one line, where a log's tail shows it.
var _ = ReportAfterSuite("failures", func(report Report) {
	for _, spec := range report.SpecReports {
		if spec.Failed() {
			fmt.Printf("%s: %.1000s\n", spec.FailureLocation(),
				strings.Join(strings.Fields(spec.FailureMessage()), " "))
		}
	}
})
