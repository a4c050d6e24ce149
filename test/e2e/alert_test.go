//go:build e2e

package e2e_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

// startAlertmanager runs one with the sample's config, and returns its address. It reaches the operator's Service
// through the suite's proxy.
func startAlertmanager(token string) string {
	GinkgoHelper()
	program, err := exec.LookPath("prometheus-alertmanager")
	if err != nil {
		program = must(exec.LookPath("alertmanager"))
	}
	dir := GinkgoT().TempDir()
	config := strings.NewReplacer(
		"oharness-operator-hooks."+system+".svc",
		kubectl("-n "+system+" get service oharness-operator-hooks -o jsonpath={.spec.clusterIP}"),
		"/hooks/default/", "/hooks/"+namespace+"/",
		"/etc/alertmanager/secrets/alert-hook", dir,
		"group_wait: 30s", "group_wait: 0s\n  group_interval: 10s",
		"http_config:", "http_config:\n      proxy_url: http://"+forwardOutside(),
	).Replace(string(must(os.ReadFile("../../config/samples/jobs/alertmanager.yml"))))
	Expect(os.WriteFile(filepath.Join(dir, "config.yml"), []byte(config), 0o600)).To(Succeed())
	Expect(os.WriteFile(filepath.Join(dir, "token"), []byte(token), 0o600)).To(Succeed())

	session := must(gexec.Start(command(program, "--config.file="+dir+"/config.yml", "--storage.path="+dir,
		"--web.listen-address=127.0.0.1:0", "--cluster.listen-address="), GinkgoWriter, GinkgoWriter))
	DeferCleanup(func() { Eventually(session.Kill()).Should(gexec.Exit()) })
	const listening = `Listening on.* address=(127\.0\.0\.1:\d+)\s`
	Eventually(session.Err).Should(gbytes.Say(listening))
	return "http://" + string(regexp.MustCompile(listening).FindSubmatch(session.Err.Contents())[1])
}

func fireAlert(alertmanager, name string) {
	GinkgoHelper()
	alerts := strings.NewReader(`[{"labels": {"alertname": "` + name + `"}}]`)
	request := must(http.NewRequestWithContext(bg, http.MethodPost, alertmanager+"/api/v2/alerts", alerts))
	request.Header.Set("Content-Type", "application/json")
	response := must(http.DefaultClient.Do(request))
	defer response.Body.Close()
	Expect(response).To(HaveHTTPStatus(http.StatusOK))
}

func allRuns() []v1.HarnessRun {
	var runs v1.HarnessRunList
	Expect(json.Unmarshal([]byte(kubectl("get hrun -o json")), &runs)).To(Succeed())
	return runs.Items
}

type notification struct{ Event, TurnID, QuestionID, Tool string }

func notifications() (posts []notification) {
	_, body := fetch(inside, http.MethodGet, outside+"/notifications", "")
	Expect(json.Unmarshal([]byte(body), &posts)).To(Succeed())
	return posts
}

var _ = Describe("An alert from Alertmanager", func() {
	It("makes a run that waits for approval through a new key and a new operator, and then acts once", func() {
		const (
			entries = "{id: demo-connector}, {id: audit-jsonl}, {id: model-anthropic, configSecretRef: {name: sre}}, " +
				"{id: notify-webhook, configSecretRef: {name: notify}}"
			result = `{"severity": "high", "cause": "The disk is full."}`
			script = `/call demo_connector_post {"channel": "ops", "text": "Disk full"}` + "\n/say " + result
		)
		setKey("sre", "key-0000")
		secret("notify", `url: "`+outside+`/notifications"`)
		secret("alert-hook", "token: "+marker)
		a := deploy("sre", entries, "model: anthropic/fake")
		DeferCleanup(func() {
			kubectl("delete htrig alert-triage --ignore-not-found --cascade=foreground --timeout=2m")
			kubectl("delete ohar sre")
		})
		kubectl("apply -f config/samples/jobs/alert-triage.yaml")
		kubectl("patch htrig alert-triage --type=merge -p", fmt.Sprintf(`{"spec": {"run": {"prompt": %q}}}`, script))
		kubectl("wait --for=condition=Ready --timeout=2m htrig/alert-triage")

		By("firing")
		alertmanager := startAlertmanager(marker)
		fireAlert(alertmanager, "DiskFull")
		Eventually(allRuns).Should(HaveExactElements(HaveField("Status.Phase", v1.RunWaiting)))
		run := allRuns()[0]
		turnID := string(run.UID)
		Expect(run.Spec.Prompt).To(ContainSubstring(`"alertname":"DiskFull"`))
		_, approve, _ := strings.Cut(run.Status.Message, "Run: kubectl ")
		Expect(approve).To(HavePrefix("harness approve "))
		questions := must(a.Interactions(bg))
		Expect(questions).To(HaveLen(1))
		Eventually(notifications).
			Should(ContainElement(notification{"question", turnID, questions[0].ID, "demo_connector_post"}))

		By("rotating the key and restarting the operator")
		a.RetryFor = 2 * time.Minute
		a.rotateKey(1)
		kubectl("-n " + system + " rollout restart deployment/oharness-operator")
		kubectl("-n " + system + " rollout status --timeout=2m deployment/oharness-operator")
		Expect(execute("", "kubectl", "harness", "logs", run.Name, "-n", namespace)).
			To(ContainSubstring("waiting   " + questions[0].ID))

		By("approving with the command that the status gave")
		Expect(execute("", "kubectl", strings.Fields(approve)...)).To(Equal(questions[0].ID + " allowed\n"))
		kubectl("wait --for=condition=Complete --timeout=2m hrun/" + run.Name)
		Expect(kubectl("get hrun -o jsonpath={.status.output} " + run.Name)).To(MatchJSON(result))
		Expect(allRuns()).To(HaveLen(1))
		Eventually(notifications).Should(ContainElement(notification{Event: "completed", TurnID: turnID}))

		By("denying the call of another alert by its run's name")
		fireAlert(alertmanager, "DiskSlow")
		var second v1.HarnessRun
		Eventually(allRuns).Should(ContainElement(HaveField("Status.Phase", v1.RunWaiting), &second))
		Expect(execute("", "kubectl", "harness", "deny", second.Name, "-n", namespace)).To(HaveSuffix(" denied\n"))
		kubectl("wait --for=condition=Complete --timeout=2m hrun/" + second.Name)
		Expect(kubectl("get hrun -o jsonpath={.status.refusedCalls} " + second.Name)).To(Equal("1"))
		Eventually(a.toolRuns).Should(Equal(map[string]int{turnID: 1}))
	})
})
