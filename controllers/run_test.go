package controllers_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers"
	"github.com/oharness/oharness-operator/harness/api"
)

var _ = Describe("A run", func() {
	It("has its result in status after at most four writes, and then costs none", func() {
		w.serveRuns("")
		w.startRun("slow", "/sleep 2s", "")
		w.startRun("quick", "hello", "")
		status := w.awaitRun("quick", beCompleted())
		Expect(status.Text).To(Equal("You said: hello"))
		Expect(status.Usage.InputTokens).To(BeNumerically(">", 0))
		Expect(status.StartTime).NotTo(BeNil())
		Expect(status.CompletionTime).NotTo(BeNil())
		turn := must(w.agent().Turn(bg, status.SessionID, string(get[v1.HarnessRun]("quick").UID)))
		Expect(turn.Text).To(Equal(status.Text))
		must(lab.Kubectl(bg, "", "wait", "-n", w.namespace, "--for=condition=Complete", "hrun/slow"))
		for _, name := range []string{"slow", "quick"} {
			w.awaitReleased(name)
			isOthers := func(write string) bool { return !strings.Contains(write, "/harnessruns/"+name) }
			Expect(len(slices.DeleteFunc(w.operator.written(), isOthers))).To(BeNumerically("<=", 4))
		}
		Eventually(w.events).Should(ConsistOf(ContainSubstring("Serving")))
		Expect(must(ctrlmetrics.Registry.Gather())).To(ContainElements(
			HaveField("GetName()", "oharness_runs"), HaveField("GetName()", "oharness_run_duration_seconds"),
			And(HaveField("GetName()", "oharness_runs_finished_total"),
				HaveField("Metric", ConsistOf(HaveField("Counter.GetValue()", 2.0)))),
		))

		newRelay().startOperator(0)
		Consistently(w.operator.written).Should(BeEmpty())
		Expect(w.patchRun("quick", "cancel: true")).To(Succeed())
		Expect(w.awaitRun("quick", beCompleted()).Text).To(Equal(status.Text))
		Expect(get[v1.HarnessRun]("quick").Spec.Prompt).To(Equal("hello"))
	})

	It("waits for each approval with an event, or without approvals counts the refusal", func() {
		w.serveRuns("")
		w.startRun("denied", posting, "")
		w.startRun("asking", posting+"\n"+posting, "approvals: Wait")
		Expect(w.awaitRun("denied", bePhase(v1.RunSucceeded, v1.ReasonCallsRefused)).RefusedCalls).To(BeEquivalentTo(1))
		first := w.awaitRun("asking", bePhase(v1.RunWaiting, v1.ReasonAnswerNeeded, `"demo_connector_post"`))
		w.approve("asking")
		second := w.awaitRun("asking", And(beAsking(), Not(HaveField("Message", first.Message))))
		w.approve("asking")
		Expect(w.awaitRun("asking", beCompleted()).Text).To(HaveSuffix("Posted message 2 to ops."))
		Eventually(w.events).Should(ContainElements(
			"Normal AnswerNeeded: "+first.Message, "Normal AnswerNeeded: "+second.Message))
	})

	It("has the output that fits its schema, or fails and says why", func() {
		w.serveRuns("")
		const anyObject = "outputSchema: {type: object}"
		echo := func(answer string) string { return fmt.Sprintf("/call demo_echo {\"text\": %q}", answer) }
		w.startRun("fits", echo(`{"severity": "low", "cause": null}`), anyObject)
		w.startRun("list", echo(`[1, "two"]`), "outputSchema: {type: array}")
		w.startRun("prose", "hello", anyObject)
		w.startRun("invalid", "hello", "outputSchema: {type: thing}")
		w.startRun("large", echo(`{"six bytes each": "`+strings.Repeat("<", 30_000)+`"}`), anyObject)
		w.startRun("refused", "/refuse", "")
		w.startRun("blank", " ", "")
		w.startRun("long", "\x1b[2J"+strings.Repeat("é", 200_000), "")
		Expect(w.awaitRun("fits", beCompleted()).Output.Raw).To(MatchJSON(`{"severity": "low", "cause": null}`))
		Expect(w.awaitRun("list", beCompleted()).Output.Raw).To(MatchJSON(`[1, "two"]`))
		w.awaitRun("prose", bePhase(v1.RunFailed, v1.ReasonOutputInvalid))
		w.awaitRun("invalid", bePhase(v1.RunFailed, v1.ReasonSchemaInvalid, "spec.outputSchema"))
		w.awaitRun("large", bePhase(v1.RunFailed, v1.ReasonOutputTooLarge, "kubectl harness export"))
		w.awaitRun("refused", bePhase(v1.RunFailed, v1.ReasonTurnFailed, "reply_refused"))
		w.awaitRun("blank", bePhase(v1.RunFailed, v1.ReasonTurnRefused, "text"))
		Expect(w.awaitRun("long", beCompleted()).Text).
			To(And(HavePrefix(`You said: \u001b[2Jé`), ContainSubstring("é\n[Cut at 16 KiB")))
		Eventually(w.events).Should(ContainElement(HavePrefix("Warning SchemaInvalid: spec.outputSchema")))
		w.awaitReleased("invalid")
	})

	It("follows the earlier ones of its session, also if all were pending under another operator", func() {
		w.startOperator()
		names := []string{"e", "d", "c", "b", "a"}
		for _, name := range names {
			w.startRun(name, name, "session: incident/42")
		}
		w.startRun("other", "other", "session: incident/43")
		for _, name := range names {
			w.awaitRun(name, bePhase(v1.RunPending, v1.ReasonHarnessNotFound, `"agent"`))
		}
		edit("d", func(run *v1.HarnessRun) { run.Labels = map[string]string{"edited": "later"} })
		w.serveRuns("")
		session := w.awaitRun("a", beCompleted()).SessionID
		Expect(must(w.agent().Turns(bg, session, "")).Items).To(HaveExactElements(
			HaveField("Text", "You said: e"), HaveField("Text", "You said: d"), HaveField("Text", "You said: c"),
			HaveField("Text", "You said: b"), HaveField("Text", "You said: a")))
		Expect(w.awaitRun("other", beCompleted()).SessionID).NotTo(Equal(session))

		By("waiting for room in the agent's queue")
		agent := w.agent()
		for i := range 100 {
			must(agent.Submit(bg, session, fmt.Sprint(i), api.TurnRequest{Text: endless}))
		}
		w.startRun("late", "late", "session: incident/42")
		w.startRun("later", "later", "session: incident/42")
		w.awaitRun("late", bePhase(v1.RunPending, v1.ReasonQueueFull))
		w.awaitRun("later", bePhase(v1.RunPending, v1.ReasonQueued))
		for i := range 100 {
			must(agent.CancelTurn(bg, session, fmt.Sprint(99-i)))
		}
		w.awaitRun("later", beCompleted())
		Expect(get[v1.HarnessRun]("late").Status).To(beCompleted())
	})

	It("is found by a new operator among more than fit a page", func() {
		const count = 101
		for i := range count {
			w.create(newRun(fmt.Sprintf("run-%03d", i), "hello", "cancel: true"))
		}
		w.startOperator()
		for _, name := range []string{"run-000", "run-100"} {
			w.awaitRun(name, bePhase(v1.RunCancelled, v1.ReasonCancelled))
		}
	})

	It("cannot be changed, but for being cancelled", func() {
		manual := string(must(os.ReadFile(filepath.Join(root, "docs", "reference", "runs.md"))))
		_, example, _ := strings.Cut(manual, "```yaml\n")
		example, _, _ = strings.Cut(example, "```")
		must(lab.Kubectl(bg, example, "apply", "-n", w.namespace, "-f", "-"))
		w.startRun("bare", "hello", "")
		Expect(get[v1.HarnessRun]("bare").Status.Phase).To(Equal(v1.RunPending))
		for _, change := range []string{
			"harnessRef: {name: other}", "prompt: other", "session: other", "approvals: Deny", "timeout: 1s",
			"ttlAfterFinished: 1s", "outputSchema: {title: more}",
			"outputSchema: {properties: {severity: {type: number}}}",
		} {
			field, _, _ := strings.Cut(change, ":")
			for _, name := range []string{"triage", "bare"} {
				Expect(w.patchRun(name, change)).To(MatchError(ContainSubstring(field+" cannot be changed")), change)
			}
		}
		Expect(w.patchRun("triage", "outputSchema: null")).To(MatchError(ContainSubstring("cannot be changed")))
		edit("triage", func(run *v1.HarnessRun) { run.Spec.Cancel = true }) // This spells 24h as 24h0m0s.
		for _, change := range []string{"cancel: false", "cancel: null"} {
			Expect(w.patchRun("triage", change)).To(MatchError(ContainSubstring("cancel cannot be unset")))
		}
		for _, field := range []string{"timeout: 0s", "approvals: Allow", "prompt: ''"} {
			name, _, _ := strings.Cut(field, ":")
			Expect(w.Create(bg, newRun("bad", "hello", field))).To(MatchError(ContainSubstring("spec." + name)))
		}
		w.remove(&v1.HarnessRun{}, "triage")
	})

	It("reaches its agent through the NetworkPolicy, which changes without a restart", func() {
		pod := w.serve("", "")
		w.startOperator(func(options *controllers.Options) { options.PodNamespace = "operators" })
		Eventually(func() string { return asJSON(get[networkingv1.NetworkPolicy](podName).Spec.Ingress[1]) }).
			Should(MatchJSON(`{"ports": [{"protocol": "TCP", "port": 8080}], "from": [{"podSelector": {}},
				{"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "operators"}},
				"podSelector": {"matchLabels": {"app.kubernetes.io/name": "oharness-operator"}}}]}`))
		w.expectPodKept(pod)
		Expect(get[corev1.Pod](checkName)).To(BeNil())
	})

	It("is no condition for serving Harnesses: its CRD may come later", func() {
		restore := func() {
			must(lab.Kubectl(bg, "", "apply", "-k", filepath.Join(root, "config", "crd")))
			must(lab.Kubectl(bg, "", "wait", "--for=condition=Established", "crd", "--all"))
		}
		must(lab.Kubectl(bg, "", "delete", "crd", "harnessruns.oharness.dev"))
		DeferCleanup(restore)
		w.serve("", "")
		restore()
		w.startRun("late", "hello", "")
		w.awaitRun("late", beCompleted())
	})
})
