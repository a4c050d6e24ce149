package controllers_test

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/test/fakemodel"
)

var _ = Describe("The job samples", func() {
	var hooks receiver
	kubectl := func(args ...string) {
		GinkgoHelper()
		must(lab.Kubectl(bg, "", append(args, "-n", w.namespace)...))
	}
	sample := func(file string) string { return filepath.Join(root, "config", "samples", "jobs", file) }
	apply := func(files ...string) {
		GinkgoHelper()
		for _, file := range files {
			kubectl("apply", "-f", sample(file))
		}
		kubectl("wait", "--for=condition=Ready", "--timeout=1m", "harness,htrig", "--all")
	}
	// script has the model give this answer to the runs of a trigger.
	script := func(trigger, answer string) {
		GinkgoHelper()
		edit(trigger, func(t *v1.HarnessTrigger) { t.Spec.Run.Prompt += "\n/say " + answer })
		awaitTrigger(trigger, HaveField("Conditions", Not(BeEmpty())))
	}
	expectOutput := func(run, answer string) {
		GinkgoHelper()
		Expect(w.awaitRun(run, bePhase(v1.RunSucceeded, v1.ReasonCompleted)).Output.Raw).To(MatchJSON(answer))
	}

	BeforeEach(func() {
		model := httptest.NewServer(&fakemodel.Server{})
		DeferCleanup(model.Close)
		slack := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
		DeferCleanup(slack.Close)
		w.putSecret("openai", "apiKey", "key", "baseURL", model.URL)
		w.putSecret("sre-tools", "config.yaml", "mcpServers: {cluster: {url: '"+slack.URL+"', disabled: true}}")
		w.putSecret("sre-notify", "url", slack.URL, "name", "sre")
		w.putSecret("alert-hook", "token", hookToken)
		w.putSecret("github-hook", "token", hookToken)
		hooks = newReceiver()
		w.startOperator(hooks.option)
		hooks.awaitListening()
	})

	It("greet from the demo's agent", func() {
		kubectl("apply", "-f", sample("../demo.yaml"), "-f", sample("hello.yaml"))
		expectOutput("hello", `{"greeting": "Hello from a run"}`)
	})

	It("report, and triage the alerts that fire", func() {
		apply("sre.yaml", "nightly-report.yaml", "alert-triage.yaml")
		const report = `{"healthy": false, "findings": ["web-0 restarts"]}`
		script("nightly-report", report)
		run := get[v1.HarnessTrigger]("nightly-report").NewRun()
		w.create(run)
		expectOutput(run.Name, report)

		const (
			triage = `{"severity": "high", "cause": "The disk is full."}`
			group  = `"groupKey": "{}:{}",
				"alerts": [{"status": "firing", "labels": {"pod": "db-0"}, "annotations": {}}]`
		)
		script("alert-triage", triage)
		Eventually(hooks.alert).WithArguments("alert-triage", `{"status": "resolved", `+group+`}`).
			Should(beAnswered(http.StatusOK, "ignored"))
		reply := hooks.alert("alert-triage", `{"status": "firing", `+group+`}`)
		Expect(reply).To(beAnswered(http.StatusAccepted, "created"))
		Expect(get[v1.HarnessRun](reply.Run).Spec.Prompt).To(ContainSubstring(`"pod":"db-0"`))
		expectOutput(reply.Run, triage)
	})

	It("sort an issue when it is opened, also one without text", func() {
		apply("github-issue.yaml")
		const sorted = `{"number": 7, "label": "bug", "reply": "Thank you."}`
		script("github-issue", sorted)
		send := func(event, action string) hookReply {
			body := `{"action": "` + action + `", "issue": {"number": 7, "title": "It crashes", "body": null}}`
			headers := proof(v1.WebhookGitHub, hookToken, event+action, body, time.Now())
			return hooks.post("github-issue", body, append(headers, "X-GitHub-Event", event)...)
		}
		Eventually(send).WithArguments("issues", "closed").Should(beAnswered(http.StatusOK, "ignored"))
		Expect(send("pull_request", "opened")).To(beAnswered(http.StatusOK, "ignored"))
		reply := send("issues", "opened")
		Expect(reply).To(beAnswered(http.StatusAccepted, "created"))
		Expect(get[v1.HarnessRun](reply.Run).Spec.Prompt).
			To(ContainSubstring(`{"number":7,"text":null,"title":"It crashes"}`))
		expectOutput(reply.Run, sorted)
	})
})
