//go:build e2e

package e2e_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

// keptDeliveries is the history of the webhook. A repeat of an older delivery finds its run deleted.
const keptDeliveries = 3

// newClusterClient spares the node a process of kubectl for each look at a run.
func newClusterClient() client.Client {
	GinkgoHelper()
	config := must(clientcmd.BuildConfigFromFlags("", os.Getenv("E2E_KUBECONFIG")))
	config.QPS = -1
	log.SetLogger(GinkgoLogr)
	scheme := runtime.NewScheme()
	Expect(v1.AddToScheme(scheme)).To(Succeed())
	return must(client.New(config, client.Options{Scheme: scheme}))
}

func (a *soakedAgent) awaitRun(name string, j job) {
	GinkgoHelper()
	var run v1.HarnessRun
	Eventually(func(g Gomega) {
		g.Expect(a.cluster.Get(bg, client.ObjectKey{Namespace: namespace, Name: name}, &run)).To(Succeed())
		g.Expect(run.Status.Phase.Finished()).To(BeTrue(), "%s: %+v", name, run.Status)
	}).WithPolling(time.Second).Should(Succeed())
	Expect(run.Status).To(And(HaveField("Phase", v1.RunSucceeded), HaveField("Text", j.reply())), name)
}

// createRun deletes the run afterwards, since the operator rightly holds in memory those that exist.
func (a *soakedAgent) createRun(round int) {
	j := job{name: fmt.Sprintf("%s-run-%d", a.name, round), needsApproval: round%2 == 0, thinking: time.Second}
	run := &v1.HarnessRun{}
	run.Namespace, run.Name = namespace, j.name
	run.Spec.HarnessRef.Name = a.name
	run.Spec.Prompt = j.prompt()
	run.Spec.Approvals = v1.ApprovalsWait
	Expect(a.cluster.Create(bg, run)).To(Succeed())
	a.accept(kindRun, j)
	a.awaitRun(run.Name, j)
	Expect(a.cluster.Delete(bg, run)).To(Succeed())
}

func (a *soakedAgent) addTrigger(name, spec, prompt string) {
	GinkgoHelper()
	apply(fmt.Sprintf(`{apiVersion: oharness.dev/v1, kind: HarnessTrigger, metadata: {name: %s},
  spec: {%s, run: {harnessRef: {name: %s}, prompt: %q}}}`, name, spec, a.name, prompt))
}

// addWebhook returns its address. The model takes the name of each job from the delivery's body.
func (a *soakedAgent) addWebhook() string {
	GinkgoHelper()
	name := a.name + "-hook"
	secret(name, "token: "+marker)
	prompt := "/find " + name + `-\d+` + "\n" + job{name: "$FOUND", thinking: time.Second}.prompt()
	a.addTrigger(name,
		fmt.Sprintf("historyLimit: %d, webhook: {type: github, secretRef: {name: %s}}", keptDeliveries, name), prompt)
	kubectl("wait --for=condition=Ready --timeout=5m htrig/" + name)
	host := kubectl("-n " + system + " get service oharness-operator-hooks -o jsonpath={.spec.clusterIP}")
	return "http://" + host + ":9292/hooks/" + namespace + "/" + name
}

type hookAnswer struct{ Outcome, Run string }

// sendSigned sends a delivery as GitHub does, and again until the operator has taken it.
func sendSigned(address, id string) (answer hookAnswer) {
	GinkgoHelper()
	body := fmt.Sprintf(`{"job": %q}`, id)
	mac := hmac.New(sha256.New, []byte(marker))
	mac.Write([]byte(body))
	Eventually(func(g Gomega) {
		request := must(http.NewRequestWithContext(bg, http.MethodPost, address, strings.NewReader(body)))
		request.Header.Set("X-GitHub-Delivery", id)
		request.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
		response, err := inside.Do(request)
		g.Expect(err).NotTo(HaveOccurred())
		defer response.Body.Close()
		reply, err := io.ReadAll(response.Body)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(response.StatusCode).To(BeNumerically("<", http.StatusInternalServerError), string(reply))
		Expect(response.StatusCode).To(BeElementOf(http.StatusOK, http.StatusAccepted), string(reply))
		g.Expect(json.Unmarshal(reply, &answer)).To(Succeed())
	}).WithPolling(time.Second).Should(Succeed())
	return answer
}

// deliver sends a new delivery, repeats it while its run is under way, and repeats one whose run is deleted.
func (a *soakedAgent) deliver(address string, round int) {
	idOf := func(round int) string { return fmt.Sprintf("%s-hook-%d", a.name, round) }
	j := job{name: idOf(round)}
	run := sendSigned(address, j.name).Run
	a.accept(kindDelivery, j)
	Expect(sendSigned(address, j.name)).To(Equal(hookAnswer{Outcome: "repeat", Run: run}))
	a.count(kindRedelivery)
	if old := round - 2*keptDeliveries; old > 0 {
		Expect(sendSigned(address, idOf(old))).To(HaveField("Outcome", "repeat"))
		a.count(kindRedelivery)
	}
	a.awaitRun(run, j)
}

// scheduledJob has one name for all its runs, so that name is owed as often as there are runs.
func (a *soakedAgent) scheduledJob() job { return job{name: a.name + "-cron", thinking: time.Second} }

func (a *soakedAgent) addSchedule() {
	GinkgoHelper()
	j := a.scheduledJob()
	a.addTrigger(j.name, `historyLimit: 1000, schedule: {cron: "* * * * *"}`, j.prompt())
}

// scheduledRuns returns them in the order of their times.
func (a *soakedAgent) scheduledRuns() []v1.HarnessRun {
	return slices.DeleteFunc(allRuns(), func(run v1.HarnessRun) bool {
		return !strings.HasPrefix(run.Name, a.scheduledJob().name+"-")
	})
}

func (a *soakedAgent) finishSchedule() {
	GinkgoHelper()
	j := a.scheduledJob()
	kubectl("patch htrig "+j.name+" --type=merge -p", `{"spec": {"suspend": true}}`)
	kubectl("wait --for=jsonpath={.status.observedGeneration}=2 --timeout=5m htrig/" + j.name)
	for _, run := range a.scheduledRuns() {
		a.accept(kindScheduled, j)
		a.awaitRun(run.Name, j)
	}
}

// expectEveryMinuteRun holds the schedule to one run for each minute from its creation to the end of the load.
func (a *soakedAgent) expectEveryMinuteRun(end time.Time) {
	GinkgoHelper()
	var trigger v1.HarnessTrigger
	Expect(a.cluster.Get(bg, client.ObjectKey{Namespace: namespace, Name: a.scheduledJob().name}, &trigger)).
		To(Succeed())
	minute := trigger.CreationTimestamp.UTC().Truncate(time.Minute)
	for _, run := range a.scheduledRuns() {
		minute = minute.Add(time.Minute)
		Expect(run.Annotations).To(HaveKeyWithValue("oharness.dev/scheduledAt", minute.Format(time.RFC3339)))
	}
	Expect(minute).To(BeTemporally(">", end.Add(-time.Minute)))
}
