package controllers_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

var _ = Describe("A trigger", func() {
	It("is refused if it cannot work, and a cluster-wide operator takes the manual's", func() {
		const hook = "webhook: {type: github, secretRef: {name: hook}}"
		for spec, words := range map[string]string{
			"":                                     "exactly one of schedule and webhook",
			"schedule: {cron: '@daily'}, " + hook:  "exactly one of schedule and webhook",
			"schedule: {cron: 'TZ=UTC 0 6 * * *'}": "name the zone in timeZone",
			"schedule: {cron: '@daily', startingDeadline: 1s}":            "at least 10s",
			"schedule: {cron: '@daily', concurrencyPolicy: Queue}":        "concurrencyPolicy",
			"webhook: {type: none, secretRef: {name: hook}}":              "spec.webhook.type",
			"historyLimit: -1, " + hook:                                   "historyLimit",
			hook + ", run: {prompt: " + strings.Repeat("a", 131073) + "}": "leaves room for the data",
		} {
			Expect(w.Create(bg, newTrigger("job", spec))).To(MatchError(ContainSubstring(words)), words)
		}
		for _, name := range []string{strings.Repeat("a", 49), "a.b"} {
			Expect(w.Create(bg, newTrigger(name, hook))).To(MatchError(ContainSubstring("at most 48 characters")))
		}
		manual := string(must(os.ReadFile(filepath.Join(root, "docs", "reference", "triggers.md"))))
		_, examples, _ := strings.Cut(manual, "```yaml\n")
		examples, _, _ = strings.Cut(examples, "```")
		must(lab.Kubectl(bg, examples, "apply", "-n", w.namespace, "-f", "-"))
		w.putSecret("github-hook", "token", hookToken)
		clusterWide := lab.OperatorOptions()
		newReceiver().option(&clusterWide)
		runOperator(shippedAccount, clusterWide, 0)
		awaitTrigger("nightly", haveCondition(v1.ConditionReady, "True", v1.ReasonScheduled))
		awaitTrigger("issues", haveCondition(v1.ConditionReady, "True", v1.ReasonListening))
		Expect(lab.Kubectl(bg, "", "get", "htrig", "-n", w.namespace)).
			To(MatchRegexp(`issues +sre +github +True +Listening +0`))
	})

	It("says what keeps it from firing, and follows each repair", func() {
		w.create(
			newTrigger("clock", "schedule: {cron: '0 25 * * *', timeZone: Europe/Bonn}"),
			newTrigger("hook", "webhook: {type: standard, secretRef: {name: hook}}"),
		)
		Expect(triggerVerdict("clock")).To(Equal(kstatus.InProgressStatus))
		w.startOperator()
		awaitTrigger("hook", beStalled(v1.ReasonReceiverOff, "--hooks-listen"))
		awaitTrigger("clock", beStalled(v1.ReasonTimeZoneUnknown, "Europe/Bonn"))
		Expect(triggerVerdict("clock")).To(Equal(kstatus.FailedStatus))
		Eventually(w.events).Should(ContainElement(HavePrefix("Warning TimeZoneUnknown")))
		edit("clock", func(t *v1.HarnessTrigger) { t.Spec.Schedule.TimeZone = "Europe/Berlin" })
		awaitTrigger("clock", beStalled(v1.ReasonCronInvalid, "0 25 * * *"))
		edit("clock", func(t *v1.HarnessTrigger) { t.Spec.Schedule.Cron = "@every 24h" })
		awaitTrigger("clock", HaveField("NextScheduleTime", Not(BeNil())))
		Expect(triggerVerdict("clock")).To(Equal(kstatus.CurrentStatus))

		w.startOperator(newReceiver().option)
		awaitTrigger("hook", beWaiting(v1.ReasonSecretNotFound, `"hook"`))
		Expect(triggerVerdict("hook")).To(Equal(kstatus.InProgressStatus))
		w.putSecret("hook", "other", marker)
		awaitTrigger("hook", beWaiting(v1.ReasonKeyNotFound, `"token"`))
		w.putSecret("hook", "token", marker)
		awaitTrigger("hook", beStalled(v1.ReasonTokenInvalid, "base64"))
		w.putSecret("hook", "token", "whsec_"+hookToken)
		awaitTrigger(
			"hook",
			haveCondition(v1.ConditionReady, "True", v1.ReasonListening, "/hooks/"+w.namespace+"/hook"),
		)
		edit("hook", func(t *v1.HarnessTrigger) { t.Spec.Webhook.Data = "body." })
		awaitTrigger("hook", beStalled(v1.ReasonExpressionInvalid, "spec.webhook.data"))
		Expect(w.events()).NotTo(ContainElement(ContainSubstring(marker)))
		Expect(w.operator.written()).NotTo(ContainElement(ContainSubstring("/clock/")), "a settled trigger was written")
		Expect(ctrlmetrics.Registry.Gather()).To(ContainElement(And(
			HaveField("GetName()", "oharness_trigger_condition"),
			HaveField("String()", ContainSubstring(v1.ReasonExpressionInvalid)),
		)))
	})

	It("makes the run that is due under each policy", func() {
		long := strings.Repeat("a", 48)
		createOverdue(long, "", "")
		createOverdue("late", "startingDeadline: 1h", "")
		w.create(
			createOverdue("forbid", "concurrencyPolicy: Forbid", "").NewRun(),
			createOverdue("replace", "concurrencyPolicy: Replace", "").NewRun(),
		)
		w.startOperator()

		awaitTrigger(long, HaveField("ActiveRuns", int32(1)))
		run := runsOfTrigger(long)[0]
		Expect(run.Spec.Prompt).To(Equal("Triage."))
		Expect(metav1.IsControlledBy(&run, get[v1.HarnessTrigger](long))).To(BeTrue())
		Expect(run.Name).To(Equal(fmt.Sprint(long, "-", triggerStatus(long).LastScheduleTime.Unix()/60)))
		Eventually(w.events).Should(ContainElements(
			"Normal RunCreated: created run "+run.Name, HavePrefix("Warning ScheduleMissed")))
		Expect(runsOfTrigger("late")).To(BeEmpty())
		Eventually(runsOfTrigger).WithArguments("replace").Should(ConsistOf(
			And(HaveField("Name", ContainSubstring("manual")), HaveField("Spec.Cancel", true)),
			HaveField("Spec.Cancel", false),
		))
		awaitTrigger("forbid", haveCondition(v1.ConditionReady, "True", v1.ReasonRunStillActive))
		Expect(runsOfTrigger("forbid")).To(HaveLen(1))
		finishRunsOf("forbid")
		Eventually(runsOfTrigger).WithArguments("forbid").Should(HaveLen(2))
	})

	It("has its runs carried out, and is no condition for that: its CRD may come later", func() {
		restore := func() {
			must(lab.Kubectl(bg, "", "apply", "-k", filepath.Join(root, "config", "crd")))
			must(lab.Kubectl(bg, "", "wait", "--for=condition=Established", "crd", "--all"))
		}
		must(lab.Kubectl(bg, "", "delete", "crd", "harnesstriggers.oharness.dev"))
		DeferCleanup(restore)
		w.serveRuns("")
		hooks := newReceiver()
		w.startOperator(hooks.option)
		w.startRun("plain", "hello", "")
		w.awaitRun("plain", beCompleted())
		restore()
		w.putSecret("hook", "token", hookToken)
		w.create(newTrigger("alerts", `webhook: {type: bearer, secretRef: {name: hook}}, historyLimit: 1,
			run: {harnessRef: {name: agent}, outputSchema: {$ref: "#/absent"}}`))
		awaitTrigger("alerts", beStalled(v1.ReasonSchemaInvalid, "spec.run.outputSchema"))
		Expect(hooks.alert("alerts", `"first"`)).To(beAnswered(http.StatusServiceUnavailable, "not_ready"))
		edit("alerts", func(t *v1.HarnessTrigger) { t.Spec.Run.OutputSchema = nil })
		awaitTrigger("alerts", haveCondition(v1.ConditionReady, "True", v1.ReasonListening))

		first := hooks.alert("alerts", `"first"`)
		Expect(w.awaitRun(first.Run, beCompleted()).Text).To(ContainSubstring(`"first"`))
		edit("alerts", func(t *v1.HarnessTrigger) { t.Spec.HistoryLimit = new(int32(0)) })
		w.awaitRunGone(first.Run)
		Expect(hooks.alert("alerts", `"first"`)).To(beAnswered(http.StatusOK, "repeat"))
	})

	It("says so when the API server refuses its run, and answers no 202", func() {
		none := corev1.ResourceList{"count/harnessruns.oharness.dev": resource.MustParse("0")}
		quota := &corev1.ResourceQuota{ObjectMeta: named("runs"), Spec: corev1.ResourceQuotaSpec{Hard: none}}
		w.create(quota)
		quota.Status = corev1.ResourceQuotaStatus{Hard: none, Used: none}
		Expect(w.Status().Update(bg, quota)).To(Succeed())
		w.putSecret("hook", "token", hookToken)
		w.create(newTrigger("alerts", "webhook: {type: bearer, secretRef: {name: hook}, maxActiveRuns: 1}"))
		createOverdue("job", "", "")
		hooks := newReceiver()
		w.startOperator(hooks.option)
		awaitTrigger("job", beWaiting(v1.ReasonRunNotCreated, "exceeded quota"))
		Expect(hooks.alert("alerts", "{}")).To(beAnswered(http.StatusServiceUnavailable, "failed"))
		w.remove(quota, "runs")
		Eventually(hooks.alert).WithArguments("alerts", "{}").WithPolling(requeuePeriod).
			Should(beAnswered(http.StatusAccepted, "created"))
		edit("job", func(t *v1.HarnessTrigger) { t.Spec.HistoryLimit = new(int32(1)) })
		awaitTrigger("job", HaveField("ActiveRuns", int32(1)))
	})

	// Each round has a trigger of its own, whose first operator stops after one more write than the round before. The
	// next operator must bring it to the same end, with runs deleted as soon as they finish.
	DescribeTable("makes exactly one run, wherever the operator stops",
		func(create func(name string), deliver func(hooks receiver, name string) bool) {
			w.putSecret("hook", "token", hookToken)
			for writes, stopped := 1, true; stopped; writes++ {
				name := fmt.Sprint("round-", writes)
				create(name)
				power := &fuse{left: writes}
				work := func(hooks receiver) bool {
					if power.blown() || !deliver(hooks, name) {
						return power.blown()
					}
					if power.made() == 0 {
						return false
					}
					finishRunsOf(name)
					return len(runsOfTrigger(name)) == 0 && triggerStatus(name).ActiveRuns == 0
				}
				hooks := newReceiver()
				stop := power.run(hooks)
				Eventually(work).WithArguments(hooks).WithPolling(requeuePeriod).Should(BeTrue())
				stop()
				stopped = power.blown()
				power.mend()
				stop = power.run(hooks)
				Eventually(work).WithArguments(hooks).WithPolling(requeuePeriod).Should(BeTrue())
				Expect(deliver(hooks, name)).To(BeTrue())
				stop()
				Expect(power.made()).To(Equal(1), "stopped after %d writes", writes)
				Expect(stopped || writes > 3).To(BeTrue(), "the fuse has missed writes")
				w.remove(&v1.HarnessTrigger{}, name)
			}
		},
		Entry("for a time",
			func(name string) {
				w.create(createOverdue(name, "concurrencyPolicy: Replace", "historyLimit: 0").NewRun())
			},
			func(receiver, string) bool { return true },
		),
		Entry("for a delivery",
			func(name string) {
				w.create(newTrigger(name,
					"webhook: {type: github, secretRef: {name: hook}, maxActiveRuns: 1}, run: {ttlAfterFinished: 0s}"))
			},
			func(hooks receiver, name string) bool {
				return hooks.post(name, "{}", proof(v1.WebhookGitHub, hookToken, "1", "{}", time.Now())...).Run != ""
			},
		),
	)
})
