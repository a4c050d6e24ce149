package controllers_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers"
	"github.com/oharness/oharness-operator/controllers/internal/rollout"
	"github.com/oharness/oharness-operator/harness/api"
)

const olderServes = "Revision 1, with older settings, keeps serving"

func revisionName(number int) string {
	return fmt.Sprintf("%s-%.8s-%d", podName, w.harness().UID, number)
}

// ageFailure moves back the time of a revision's failure. It lives in the cluster, so that lets the backoff pass.
func ageFailure(number int, by time.Duration) {
	GinkgoHelper()
	edit(revisionName(number), func(s *corev1.Secret) {
		marks := rollout.MarksIn(s.Annotations)
		marks.Failure.At = marks.Failure.At.Add(-by)
		s.Annotations[rollout.MarksAnnotation] = marks.String()
	})
}

var _ = Describe("A change", func() {
	BeforeEach(func() { w.putSecret("audit", "path", goodPath) })

	DescribeTable("that is bad leaves the serving pod alone, and the last good revision comes back without it", func(
		spoil func(), wanted types.GomegaMatcher,
	) {
		pod := w.serve(audited, "")
		spoil()
		Eventually(w.status).Should(And(
			wanted, haveCondition(v1.ConditionAvailable, "True", v1.ReasonServing),
			haveCondition(auditPlugin, "True", v1.ReasonActive),
		))
		w.expectPodKept(pod)

		w.remove(&corev1.Pod{}, podName)
		pod = w.awaitReplacement(pod)
		Expect(w.status()).To(And(wanted, HaveField("Revision", int64(1))))

		w.putSecret("audit", "path", goodPath)
		w.putPlugins(audited)
		w.patch("image: null, pod: null, project: null")
		Expect(w.awaitRevision(1).UID).To(Equal(pod.UID))
		Eventually(w.revisions).Should(ConsistOf("1"))
		Expect(get[corev1.Pod](checkName)).To(BeNil())
	},
		Entry("a config that the plugin rejects", func() { w.putSecret("audit", "path", marker) },
			beStalled(v1.ReasonConfigInvalid, "kubectl logs "+checkName)),
		Entry("unparsable YAML", func() { w.putSecret("audit", "config.yaml", "a: b\n\tc: "+marker) },
			beStalled(v1.ReasonConfigInvalid, olderServes, "line 2")),
		Entry("an unknown plugin", func() { w.putPlugins(audited + ", {id: nobody}") },
			beStalled(v1.ReasonNotFound, olderServes)),
		Entry("a deleted Secret", func() { w.remove(&corev1.Secret{}, "audit") },
			beWaiting(v1.ReasonSecretNotFound, olderServes)),
		Entry("a deleted set", func() { w.remove(&v1.RuntimePluginSet{}, "base") },
			beWaiting(v1.ReasonPluginSetNotFound, olderServes)),
		Entry("an image that does not exist", func() { w.patch("image: absent:1") },
			beStalled(v1.ReasonImagePullFailed, olderServes)),
		Entry("a pod that admission refuses", func() { w.patch("pod: {serviceAccountName: absent}") },
			beStalled(v1.ReasonPodRefused, olderServes)),
		Entry("more than a revision holds", func() {
			data := map[string]string{"a": strings.Repeat("a", 1<<20-1)}
			w.create(&corev1.ConfigMap{ObjectMeta: named("big"), Data: data})
			w.patch("project: {configMapRef: {name: big}}")
		}, beStalled(v1.ReasonRevisionTooLarge, olderServes)),
	)

	It("is held when the Secret of an optional plugin vanishes", func() {
		pod := w.serve("{id: audit-jsonl, required: false, configSecretRef: {name: audit}}", "")
		w.remove(&corev1.Secret{}, "audit")
		Eventually(w.status).Should(beWaiting(v1.ReasonSecretNotFound))
		w.expectPodKept(pod)
	})

	It("never gets the number of an earlier one", func() {
		w.serve(audited, "")
		w.putPlugins("{id: nobody}")
		Eventually(w.status).Should(beStalled(v1.ReasonNotFound))
		w.putPlugins(audited)
		Eventually(w.revisions).Should(ConsistOf("1"))
		w.startOperator()
		edit("agent", func(h *v1.Harness) { h.Annotations = map[string]string{v1.RestartedAtAnnotation: "now"} })
		w.awaitRevision(3)
	})

	It("lets a running turn finish within drainTimeout, and no longer", func() {
		ask := func(change string, answer bool) (last api.Event) {
			agent := w.agent()
			request := api.TurnRequest{
				Text: `/call demo_connector_post {"channel": "a", "text": "b"}`, Interactive: true,
			}
			session := must(agent.CreateSession(bg, api.SessionSettings{}))
			for event, err := range agent.Stream(bg, session.ID, request) {
				last = must(event, err)
				if event.Type == api.EventInteractionOpened {
					w.patch(change)
					if answer {
						Eventually(w.status).Should(beWaiting(v1.ReasonDraining))
						must(agent.Answer(bg, event.Interaction.ID, api.ActionAllow))
					}
				}
			}
			return last
		}
		Expect(w.serve("{id: demo-connector}", "").Spec.TerminationGracePeriodSeconds).
			To(HaveValue(BeEquivalentTo(150)))
		Expect(ask("drainTimeout: 100ms", true).Turn.State).To(Equal(api.TurnCompleted))
		w.awaitRevision(2)
		Expect(ask("drainTimeout: 1m", false).Turn.State).To(Equal(api.TurnInterrupted))
	})

	It("does not wait for an approval of a durable turn, which the next pod takes", func() {
		w.serve("{id: demo-connector}", "drainTimeout: 1h")
		agent := w.agent()
		must(agent.EnsureSession(bg, "chat", api.SessionSettings{}))
		must(agent.Submit(bg, "chat", "asking", api.TurnRequest{Text: post, Interactive: true}))
		must(agent.Submit(bg, "chat", "queued", api.TurnRequest{Text: "Hello"}))
		Expect(agent.WaitTurn(bg, "chat", "asking")).To(HaveField("State", api.TurnWaiting))
		question := must(agent.Interactions(bg))[0]

		w.patch("instructions: Be brief.")
		w.awaitRevision(2)
		agent = w.agent()
		must(agent.Answer(bg, question.ID, api.ActionAllow))
		Expect(agent.WaitTurn(bg, "chat", "asking")).To(HaveField("Text", HavePrefix("Posted message 1")))
		Expect(agent.WaitTurn(bg, "chat", "queued")).To(HaveField("State", api.TurnCompleted))
	})

	It("whose setup fails is rolled back with sessions intact, and is tried again later", func() {
		w.serve(audited, "")
		w.turn("hi")
		obstacle := filepath.Join(lab.Node.VolumeDir(get[corev1.PersistentVolumeClaim](podName)), "obstacle")
		Expect(os.WriteFile(obstacle, nil, 0o600)).To(Succeed())
		w.putSecret("audit", "path", "/var/lib/oharness/obstacle/trail.jsonl")
		Eventually(w.status).Should(And(
			beStalled(v1.ReasonSetupFailed, olderServes, "tried again"), HaveField("WantedRevision", int64(2)),
		))
		Expect(w.agent().Sessions(bg, "")).To(HaveField("Items", HaveLen(1)))
		Eventually(w.events).Should(ContainElement(HavePrefix("Warning RolledBack")))

		Expect(os.Remove(obstacle)).To(Succeed())
		ageFailure(2, time.Minute)
		w.awaitRevision(2)
	})

	It("to an unknown model is rolled back, and not tried again", func() {
		w.serve("", "")
		w.patch("model: nobody/x")
		Eventually(w.status).Should(beStalled(v1.ReasonUnknownModel, olderServes))
		Expect(asJSON(w.status())).NotTo(ContainSubstring("tried again"))

		ageFailure(2, 24*time.Hour)
		Consistently(func() rollout.Marks { return rollout.MarksIn(get[corev1.Secret](revisionName(2)).Annotations) }).
			Should(And(HaveField("Attempt", 0), HaveField("Failure", Not(BeNil()))))
	})

	It("goes ahead unchecked when a quota refuses the check", func() {
		pod := w.serve("", "")
		createProbe := func() error {
			return w.Create(bg, &corev1.Pod{ObjectMeta: named("probe"), Spec: pod.Spec}, client.DryRunAll)
		}
		// No quota controller runs here, so the quota stays used up until it is removed.
		one := corev1.ResourceList{corev1.ResourcePods: resource.MustParse("1")}
		quota := &corev1.ResourceQuota{ObjectMeta: named("one"), Spec: corev1.ResourceQuotaSpec{Hard: one}}
		w.create(quota)
		quota.Status = corev1.ResourceQuotaStatus{Hard: one, Used: one}
		Expect(w.Status().Update(bg, quota)).To(Succeed())
		Eventually(createProbe).Should(MatchError(ContainSubstring("exceeded quota")))
		w.patch("instructions: new")
		Eventually(w.events).Should(ContainElement(HavePrefix("Warning CheckSkipped")))

		By("stopping the old pod, after which the quota refuses the new one too")
		Eventually(w.status).Should(And(beStalled(v1.ReasonPodRefused), HaveField("Revision", BeZero())))
		w.remove(quota, "one")
		Eventually(createProbe).Should(Succeed())
		ageFailure(2, time.Minute)
		w.awaitRevision(2)
		Expect(lab.Node.Logs(w.key(checkName))).To(BeEmpty())
	})

	It("is finished by the next operator, whichever write was the last of this one", func() {
		w.serve("", "")
		for writes, finished := 1, false; !finished; writes++ {
			w.operator.stop()
			w.patch(fmt.Sprintf("instructions: take %d", writes))
			w.startDyingOperator(writes)
			Eventually(func() bool {
				w.endProbation()
				died := len(w.operator.written()) >= writes
				finished = !died && w.status().Revision == int64(writes+1) && len(w.revisions()) == 1
				return died || finished
			}).Should(BeTrue())
			w.startOperator()
			w.awaitRevision(writes + 1)
			w.endProbation()
			Eventually(w.revisions).Should(HaveLen(1))
		}
		Expect(w.status().Revision).To(BeNumerically(">", 8))
	})

	It("of the default image rolls a few Harnesses at a time", func() {
		w.startOperator()
		w.putPlugins("")
		names := []string{"a", "b", "c"}
		statuses := func() (all []v1.HarnessStatus) {
			for _, name := range names {
				all = append(all, get[v1.Harness](name).Status)
			}
			return all
		}
		for _, name := range names {
			w.create(newHarness(name, "ephemeral: true"))
		}
		Eventually(statuses).Should(HaveEach(beReady()))
		changes := must(lab.Client.Watch(bg, &corev1.SecretList{}, client.InNamespace(w.namespace), fromCache))
		defer changes.Stop()
		w.startOperator(func(o *controllers.Options) {
			o.HarnessImage, o.MaxConcurrentRollouts = o.HarnessImage+"2", 1
		})

		rolling, done := map[string]bool{}, map[string]bool{}
		for len(done) < len(names) {
			var change watch.Event
			Eventually(changes.ResultChan()).Should(Receive(&change))
			secret, _ := change.Object.(*corev1.Secret)
			if marks := rollout.MarksIn(secret.Annotations); marks.Admitted {
				rolling[secret.Name] = true
			} else if rolling[secret.Name] {
				delete(rolling, secret.Name)
				done[secret.Name] = true
				for _, name := range names { // No event tells the others that a slot is free.
					w.requeue(name)
				}
			}
			Expect(len(rolling)).To(BeNumerically("<=", 1))
		}
		Eventually(statuses).Should(HaveEach(HaveField("Revision", int64(2))))
		Expect(get[corev1.Pod]("a-harness").Spec.Containers[0].Image).To(HaveSuffix(":dev2"))
	})

	It("to suspend removes the pod whatever else is wrong, and keeps the sessions", func() {
		w.serve(audited, "")
		w.turn("hi")
		w.remove(&corev1.Secret{}, "audit")
		w.patch("suspend: true")
		Eventually(w.status).Should(And(
			haveCondition(v1.ConditionReady, "False", v1.ReasonSuspended),
			haveCondition(v1.ConditionAvailable, "False", v1.ReasonSuspended),
		))
		Expect(get[corev1.Pod](podName)).To(BeNil())
		w.putSecret("audit", "path", goodPath)
		w.patch("suspend: false")
		w.awaitRevision(1)
		Expect(w.agent().Sessions(bg, "")).To(HaveField("Items", HaveLen(1)))
	})
})
