//go:build e2e

package e2e_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/client"
)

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
	a.awaitReachable()
	return a
}

// resolve puts a Service's address in place of its name. It asks the API server, because a small cluster's DNS can miss
// a Service that is made just as another goes, until the next change to any Service.
func resolve(endpoint string) string {
	GinkgoHelper()
	name := must(url.Parse(endpoint)).Hostname()
	service, isService := strings.CutSuffix(name, "."+namespace+".svc")
	Expect(isService).To(BeTrue(), "%q names no Service of the namespace", endpoint)
	return strings.Replace(endpoint, name, kubectl("get service -o jsonpath={.spec.clusterIP} "+service), 1)
}

func (a *agent) awaitReachable() {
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

func (a *agent) podUID() string { return uidOfPod(a.pod) }

func uidOfPod(name string) string {
	return kubectl("get pod --ignore-not-found -o jsonpath={.metadata.uid} " + name)
}

// recreatePod deletes a pod, and waits until the operator has made the next. If kubectl waited for the deletion, it
// could miss that, and take the new pod for the old one.
func recreatePod(name string) {
	GinkgoHelper()
	old := uidOfPod(name)
	kubectl("delete pod --wait=false " + name)
	Eventually(uidOfPod).WithArguments(name).ShouldNot(BeElementOf(old, ""))
}

// replace ends the pod in some way, and waits for the next.
func (a *agent) replace(end func()) {
	GinkgoHelper()
	old := a.podUID()
	end()
	Eventually(a.podUID).ShouldNot(BeElementOf(old, ""))
	kubectl("wait --for=condition=Ready --timeout=2m pod/" + a.pod)
	a.awaitReachable()
}

func (a *agent) evict() {
	GinkgoHelper()
	must(execute(`{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "`+a.pod+`"}}`,
		"kubectl", "create", "--raw", "/api/v1/namespaces/"+namespace+"/pods/"+a.pod+"/eviction", "-f", "-"))
}

func (a *agent) session() string { return must(a.CreateSession(bg, api.SessionSettings{})).ID }

func (a *agent) say(text string) string {
	GinkgoHelper()
	turn := must(a.Run(bg, a.session(), api.TurnRequest{Text: text}))
	Expect(turn.Error).NotTo(HaveOccurred())
	return turn.Text
}

// runInteractive runs an interactive turn to its end.
func (a *agent) runInteractive(text string, on func(api.Event)) api.Turn {
	GinkgoHelper()
	var last api.Event
	for event, err := range a.Stream(bg, a.session(), api.TurnRequest{Text: text, Interactive: true}) {
		last = must(event, err)
		on(last)
	}
	Expect(last.Turn.Error).NotTo(HaveOccurred())
	return *last.Turn
}

const restricted = `securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault},
  allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}`

// onVolume runs "cat" or "rm" on a file of the agent's volume.
func (a *agent) onVolume(verb, file string) string {
	GinkgoHelper()
	name := a.name + "-" + verb
	a.mountVolume(name, fmt.Sprintf("args: [%s, /data/%s]", verb, file))
	defer kubectl("delete pod " + name)
	kubectl("wait --for=jsonpath={.status.phase}=Succeeded --timeout=1m pod/" + name)
	return kubectl("logs " + name)
}

// mountVolume starts a pod that has the agent's volume at /data. What it runs is given as a field of its container.
func (a *agent) mountVolume(pod, runs string) {
	GinkgoHelper()
	apply(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s},
  spec: {restartPolicy: Never, volumes: [{name: data, persistentVolumeClaim: {claimName: %s}}],
  containers: [{name: main, image: "oharness.local/outside:dev", %s,
  volumeMounts: [{name: data, mountPath: /data}], %s}]}}`, pod, a.pod, runs, restricted))
}
