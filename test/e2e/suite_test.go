//go:build e2e

// Package e2e_test runs the images on a real kubelet, in the disposable cluster of E2E_KUBECONFIG.
package e2e_test

import (
	"bufio"
	"context"
	"encoding/base64"
	"encoding/json"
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
	"k8s.io/apimachinery/pkg/api/meta"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/client"
)

const (
	namespace = "oharness-e2e"
	system    = "oharness-system"
	outside   = "http://outside." + namespace + ".svc:8080"
	// marker stands for a secret.
	marker      = "s3cr3t-m4rk3r"
	composioKey = "c0mp0s10-k3y"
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
	SetDefaultEventuallyTimeout(2 * time.Minute)
	SetDefaultEventuallyPollingInterval(300 * time.Millisecond)
	RunSpecs(t, "Real node")
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

// command runs in the project's root, and knows no cluster but the suite's.
func command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(bg, program, args...)
	cmd.Dir, cmd.Env = "../..", append(os.Environ(), "KUBECONFIG="+os.Getenv("E2E_KUBECONFIG"))
	return cmd
}

func try(input, program string, args ...string) (string, error) {
	cmd := command(program, args...)
	var complaints strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &complaints
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w: %s%s", program, strings.Join(args, " "), err, out, &complaints)
	}
	return string(out), err
}

// kubectl splits its line at spaces, and acts in the suite's namespace unless the line names another.
func kubectl(line string, more ...string) string {
	GinkgoHelper()
	return must(try("", "kubectl", append(strings.Fields("-n "+namespace+" "+line), more...)...))
}

func apply(manifest string) {
	GinkgoHelper()
	must(try(manifest, "kubectl", "-n", namespace, "apply", "-f", "-"))
}

func secret(name, fields string) {
	GinkgoHelper()
	apply(fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: %s}\nstringData: {%s}", name, fields))
}

// plugins sets the entries that follow the fake model's in the set of that name.
func plugins(name, entries string) {
	GinkgoHelper()
	apply(fmt.Sprintf("apiVersion: oharness.dev/v1\nkind: RuntimePluginSet\nmetadata: {name: %s}\nspec: {plugins: [{id: model-openai, configSecretRef: {name: model}}, %s]}", name, entries))
}

// deploy applies a Harness with a set of its own, and waits until it is ready.
func deploy(name, entries, spec string) *agent {
	GinkgoHelper()
	plugins(name, entries)
	if !strings.Contains(spec, "model:") {
		spec = "model: openai/fake, " + spec
	}
	apply(fmt.Sprintf("apiVersion: oharness.dev/v1\nkind: Harness\nmetadata: {name: %s}\nspec: {pluginSetRefs: [{name: %[1]s}], %s}", name, spec))
	return connect(name)
}

type agent struct {
	*client.Client
	name, pod string
}

func connect(name string) *agent {
	GinkgoHelper()
	a := &agent{name: name, pod: name + "-harness"}
	Eventually(a.state).Should(HavePrefix("Serving"))
	token := must(base64.StdEncoding.DecodeString(kubectl("get secret " + a.pod + " -o jsonpath={.data.token}")))
	a.Client = &client.Client{URL: resolve(a.status().Endpoint), Token: string(token), HTTP: inside}
	a.reachable()
	return a
}

// resolve puts a Service's address in place of its name. It asks the API server, because a small cluster's DNS can miss a
// Service that is made just as another goes, until the next change to any Service.
func resolve(endpoint string) string {
	GinkgoHelper()
	name := must(url.Parse(endpoint)).Hostname()
	service, isService := strings.CutSuffix(name, "."+namespace+".svc")
	Expect(isService).To(BeTrue(), "%q names no Service of the namespace", endpoint)
	return strings.Replace(endpoint, name, kubectl("get service -o jsonpath={.spec.clusterIP} "+service), 1)
}

func (a *agent) reachable() {
	GinkgoHelper()
	Eventually(a.Models).WithArguments(bg).ShouldNot(BeEmpty())
}

func (a *agent) status() v1.HarnessStatus {
	var h v1.Harness
	Expect(json.Unmarshal([]byte(kubectl("get ohar -o json "+a.name)), &h)).To(Succeed())
	if h.Status.ObservedGeneration != h.Generation {
		return v1.HarnessStatus{}
	}
	return h.Status
}

// state returns the reason and message of Ready.
func (a *agent) state() string { return a.condition(v1.ConditionReady) }

func (a *agent) condition(kind string) string {
	if c := meta.FindStatusCondition(a.status().Conditions, kind); c != nil {
		return c.Reason + ": " + c.Message
	}
	return ""
}

func (a *agent) podUID() string {
	return kubectl("get pod --ignore-not-found -o jsonpath={.metadata.uid} " + a.pod)
}

// replace ends the pod in some way, and waits for the next.
func (a *agent) replace(end func()) {
	GinkgoHelper()
	old := a.podUID()
	end()
	Eventually(a.podUID).ShouldNot(BeElementOf(old, ""))
	kubectl("wait --for=condition=Ready --timeout=2m pod/" + a.pod)
	a.reachable()
}

func (a *agent) evict() {
	GinkgoHelper()
	must(try(`{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "`+a.pod+`"}}`,
		"kubectl", "create", "--raw", "/api/v1/namespaces/"+namespace+"/pods/"+a.pod+"/eviction", "-f", "-"))
}

func (a *agent) session() string { return must(a.CreateSession(bg, api.SessionSettings{})).ID }

func (a *agent) say(text string) string {
	GinkgoHelper()
	turn := must(a.Run(bg, a.session(), api.TurnRequest{Text: text}))
	Expect(turn.Error).NotTo(HaveOccurred())
	return turn.Text
}

// attend runs an interactive turn to its end.
func (a *agent) attend(text string, on func(api.Event)) api.Turn {
	GinkgoHelper()
	var last api.Event
	for event, err := range a.Stream(bg, a.session(), api.TurnRequest{Text: text, Interactive: true}) {
		last = must(event, err)
		on(last)
	}
	Expect(last.Turn.Error).NotTo(HaveOccurred())
	return *last.Turn
}

const restricted = `securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}`

// onVolume runs "cat" or "rm" on a file of the agent's volume.
func (a *agent) onVolume(verb, file string) string {
	GinkgoHelper()
	name := a.name + "-" + verb
	apply(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {restartPolicy: Never, volumes: [{name: data, persistentVolumeClaim: {claimName: %s}}],
  containers: [{name: main, image: "oharness.local/outside:dev", args: [%s, /data/%s], volumeMounts: [{name: data, mountPath: /data}], %s}]}}`, name, a.pod, verb, file, restricted))
	defer kubectl("delete pod " + name)
	kubectl("wait --for=jsonpath={.status.phase}=Succeeded --timeout=1m pod/" + name)
	return kubectl("logs " + name)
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

func forward(inNamespace, target, port string) string {
	return firstMatch(command("kubectl", "-n", inNamespace, "port-forward", target, ":"+port), `127\.0\.0\.1:\d+`)
}

func install() {
	must(try("", "kubectl", "apply", "-k", "config/default"))
	kubectl("wait --for=condition=Established crd/harnesses.oharness.dev crd/runtimepluginsets.oharness.dev")
	kubectl("-n " + system + " rollout status --timeout=2m deployment/oharness-operator")
}

var _ = BeforeSuite(func() {
	apply(`{apiVersion: v1, kind: Namespace, metadata: {name: ` + namespace + `, labels: {pod-security.kubernetes.io/enforce: restricted}}}`)
	DeferCleanup(func() {
		kubectl("delete namespace --timeout=3m " + namespace) // It has broken pods, and Harnesses whose Secrets are gone.
		must(try("", "kubectl", "delete", "--ignore-not-found", "-k", "config/default"))
	})
	install()
	apply(`{apiVersion: v1, kind: Pod, metadata: {name: outside, labels: {app: outside}}, spec: {terminationGracePeriodSeconds: 0, containers: [{name: main,
  image: "oharness.local/outside:dev", env: [{name: COMPOSIO_API_KEY, value: ` + composioKey + `}], readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1}, ` + restricted + `}]}}`)
	kubectl("expose pod outside --port=8080")
	kubectl("wait --for=condition=Ready --timeout=2m pod/outside")
	secret("model", `baseURL: "`+outside+`/model/", apiKey: `+marker+"-0001")
	inside = &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: forward(namespace, "pod/outside", "8080")})}}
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
			fmt.Printf("%s: %.1000s\n", spec.FailureLocation(), strings.Join(strings.Fields(spec.FailureMessage()), " "))
		}
	}
})
