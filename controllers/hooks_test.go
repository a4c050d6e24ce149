package controllers_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

var _ = Describe("A trigger's webhook", func() {
	var hooks receiver
	BeforeEach(func() {
		hooks = newReceiver()
		w.putSecret("hook", "token", hookToken+"\n")
	})
	createHook := func(name string, kind v1.WebhookType, fields string) {
		w.create(newTrigger(name, fmt.Sprintf("webhook: {type: %s, secretRef: {name: hook}, %s}", kind, fields)))
	}
	start := func() {
		w.startOperator(hooks.option)
		hooks.awaitListening()
	}

	It("makes one run for a delivery of each type, and none for a stranger's", func() {
		kinds := []v1.WebhookType{v1.WebhookGitHub, v1.WebhookGitLab, v1.WebhookBearer, v1.WebhookStandard}
		for _, kind := range kinds {
			createHook(string(kind), kind, "")
		}
		w.create(newTrigger("clock", "schedule: {cron: '@every 24h'}"))
		start()
		const body = `{"text": "hello"}`
		refusal := hooks.alert("unknown", body)
		Expect(refusal).To(beAnswered(http.StatusUnauthorized, "unverified"))
		Expect(hooks.alert("unwatched/bearer", body)).To(Equal(refusal))
		Expect(hooks.alert("clock", body)).To(Equal(refusal))
		for name, headers := range map[string][]string{
			"github":   proof(v1.WebhookGitHub, hookToken, "1", "another body", time.Now()),
			"standard": proof(v1.WebhookStandard, hookToken, "1", body, time.Now().Add(-6*time.Minute)),
			"gitlab":   proof(v1.WebhookBearer, hookToken, "1", body, time.Now()),
		} {
			Expect(hooks.post(name, body, headers...)).To(Equal(refusal), name)
		}
		for _, kind := range kinds {
			name := string(kind)
			send := func(token, id, body string) hookReply {
				return hooks.post(name, body, proof(kind, token, id, body, time.Now())...)
			}
			Expect(hooks.post(name, body)).To(Equal(refusal))
			Expect(send("d3Jvbmc=", "1", body)).To(Equal(refusal))
			Expect(send("d3Jvbmc=", "1", "not JSON")).To(Equal(refusal))
			Expect(send(hookToken, "1", "not JSON")).To(beAnswered(http.StatusBadRequest, "malformed"))
			Expect(runsOfTrigger(name)).To(BeEmpty())

			first := send(hookToken, "1", body)
			Expect(first).To(beAnswered(http.StatusAccepted, "created"))
			Expect(get[v1.HarnessRun](first.Run).Spec.Prompt).
				To(And(HavePrefix("Triage.\n\n"), HaveSuffix("<webhook-data>\n{\"text\":\"hello\"}\n</webhook-data>")))
			Expect(
				send(hookToken, "1", body),
			).To(Equal(hookReply{Status: http.StatusOK, Outcome: "repeat", Run: first.Run}))
			Expect(send(hookToken, "2", "{}")).To(beAnswered(http.StatusAccepted, "created"))
			Expect(runsOfTrigger(name)).To(HaveLen(2))
		}
	})

	It("answers GitHub's ping, reads its forms, and applies the expressions", func() {
		createHook("issues", v1.WebhookGitHub, `data: body.issue.title, session: string(body.issue.number),
			when: "headers['x-github-event'] == 'issues' && body.action == 'opened'"`)
		start()
		send := func(event, body string) hookReply {
			headers := proof(v1.WebhookGitHub, hookToken, event, body, time.Now())
			return hooks.post("issues", body, append(headers, "X-GitHub-Event", event)...)
		}
		Expect(send("ping", `{"zen": "Keep it simple."}`)).To(beAnswered(http.StatusOK, "ping"))
		Expect(send("push", `{}`)).To(beAnswered(http.StatusOK, "ignored"))
		Expect(send("issues", `{"action": "opened"}`)).To(And(
			beAnswered(http.StatusUnprocessableEntity, "expression_failed"),
			HaveField("Message", "spec.webhook.data: no such key: issue"),
		))
		Eventually(w.events).Should(ContainElement(HavePrefix("Warning ExpressionFailed: spec.webhook.data")))
		Expect(runsOfTrigger("issues")).To(BeEmpty())
		form := url.Values{"payload": {`{"action": "opened", "issue": {"number": 1000000, "title": "1+1 fails"}}`}}
		Expect(send("issues", form.Encode())).To(beAnswered(http.StatusAccepted, "created"))
		Expect(runsOfTrigger("issues")).To(ConsistOf(And(
			HaveField("Spec.Session", "1000000"), HaveField("Spec.Prompt", ContainSubstring("\n\"1+1 fails\"\n")))))

		edit("issues", func(t *v1.HarnessTrigger) { t.Spec.Suspend = true })
		Eventually(send).WithArguments("push", "{}").Should(beAnswered(http.StatusServiceUnavailable, "not_ready"))
	})

	It("makes no run for an oversized body or a costly expression, and one for the largest of all", func() {
		createHook("costly", v1.WebhookBearer, `when: "body.all(a, body.all(b, body.all(c, a == c)))"`)
		largest := newTrigger(strings.Repeat("a", 48), "webhook: {type: bearer, secretRef: {name: hook}}")
		largest.Spec.Run.Prompt = strings.Repeat("€", 131072)
		w.create(largest)
		start()
		body := `"` + strings.Repeat("<", 1<<20-2) + `"`
		tooLarge := beAnswered(http.StatusRequestEntityTooLarge, "too_large")
		token := proof(v1.WebhookBearer, hookToken, "", "", time.Now())
		Expect(hooks.post(largest.Name, body+" ", append(token, "Expect", "100-continue")...)).To(tooLarge)
		Expect(hooks.post(largest.Name, body+" ", append(token, "Transfer-Encoding", "chunked")...)).To(tooLarge)
		Expect(hooks.alert("costly", "["+strings.Repeat("1,", 2000)+"1]")).
			To(beAnswered(http.StatusUnprocessableEntity, "expression_failed"))
		Expect(append(runsOfTrigger("costly"), runsOfTrigger(largest.Name)...)).To(BeEmpty())
		Expect(hooks.alert(largest.Name, body)).To(beAnswered(http.StatusAccepted, "created"))
	})

	It("is served by the leader and the standby, which keep to maxActiveRuns together under a burst", func() {
		createHook("alerts", v1.WebhookBearer, "maxActiveRuns: 5")
		replicas := []receiver{hooks, newReceiver()}
		for _, replica := range replicas {
			options := lab.OperatorOptions()
			options.Namespaces = []string{w.namespace}
			options.LeaderElection, options.LeaderElectionNamespace = true, shippedAccount.Namespace
			replica.option(&options)
			runOperator(shippedAccount, options, 0)
			replica.awaitListening()
		}
		Expect(atOnce(10, func(i int) hookReply { return replicas[i%2].alert("alerts", "{}") })).
			To(Equal(map[string]int{"202 created": 1, "200 repeat": 9}))
		Expect(atOnce(24, func(i int) hookReply { return replicas[i%2].alert("alerts", fmt.Sprint(i)) })).
			To(Equal(map[string]int{"202 created": 4, "503 too_many_runs": 20}))
		Expect(runsOfTrigger("alerts")).To(HaveLen(5))
		Eventually(w.events).Should(ContainElement(HavePrefix("Warning TooManyRuns")))
		finishRunsOf("alerts")
		Eventually(hooks.alert).WithArguments("alerts", `"retried"`).Should(beAnswered(http.StatusAccepted, "created"))
	})

	It("limits a sender's rate, spends nothing on strangers, and follows its Secret", func() {
		createHook("alerts", v1.WebhookBearer, "when: body.wanted")
		w.create(newTrigger("keyless", "webhook: {type: bearer, secretRef: {name: absent}}"))
		start()
		awaitTrigger("keyless", beWaiting(v1.ReasonSecretNotFound))
		awaitTrigger("alerts", haveCondition(v1.ConditionReady, "True", v1.ReasonListening))
		requests := func() (count int) {
			w.operator.mu.Lock()
			defer w.operator.mu.Unlock()
			for _, read := range w.operator.reads {
				if strings.Contains(read, "/secrets/") || strings.Contains(read, "/harnesstriggers/") {
					count++
				}
			}
			return count
		}
		before := requests()
		targets := []string{"alerts", "keyless", "unknown"}
		Expect(atOnce(450, func(i int) hookReply { return hooks.post(targets[i%3], "{}") })).
			To(Equal(map[string]int{"401 unverified": 450}))
		Expect(requests()-before).To(BeNumerically("<=", 2), "beyond those of a reconcile")
		ignored := func(int) hookReply { return hooks.alert("alerts", `{"wanted": false}`) }
		Expect(atOnce(100, ignored)).To(Equal(map[string]int{"200 ignored": 100}))
		Eventually(atOnce).WithArguments(50, ignored).Should(HaveKey("503 rate_limited"))

		w.putSecret("hook", "token", "rotated")
		Eventually(ignored).WithArguments(0).Should(beAnswered(http.StatusUnauthorized, "unverified"))
		rotated := func() hookReply {
			return hooks.post("alerts", `{"wanted": true}`, "Authorization", "bearer rotated")
		}
		Eventually(rotated).Should(beAnswered(http.StatusAccepted, "created"))
		w.remove(&corev1.Secret{}, "hook")
		Eventually(rotated).Should(beAnswered(http.StatusUnauthorized, "unverified"))
	})
})
