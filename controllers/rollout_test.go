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

const older = "Revision 1, with older settings, keeps serving"

var _ = Describe("A change", func() {
	BeforeEach(func() { w.secret("audit", "path", goodPath) })

	DescribeTable("that is bad leaves the serving pod alone, and the last good revision comes back without it", func(spoil func(), wanted types.GomegaMatcher) {
		pod := w.serve(audited, "")
		spoil()
		Eventually(w.status).Should(And(wanted, has(v1.ConditionAvailable, "True", v1.ReasonServing), has(auditPlugin, "True", v1.ReasonActive)))
		w.untouched(pod)

		w.remove(&corev1.Pod{}, podName)
		pod = w.replaced(pod)
		Expect(w.status()).To(And(wanted, HaveField("Revision", int64(1))))

		w.secret("audit", "path", goodPath)
		w.plugins(audited)
		w.patch("image: null, pod: null, project: null")
		Expect(w.serves(1).UID).To(Equal(pod.UID))
		Eventually(w.revisions).Should(ConsistOf("1"))
		Expect(get[corev1.Pod](checkName)).To(BeNil())
	},
		Entry("a config that the plugin rejects", func() { w.secret("audit", "path", marker) }, stalled(v1.ReasonConfigInvalid, "kubectl logs "+checkName)),
		Entry("unparsable YAML", func() { w.secret("audit", "config.yaml", "a: b\n\tc: "+marker) }, stalled(v1.ReasonConfigInvalid, older, "line 2")),
		Entry("an unknown plugin", func() { w.plugins(audited + ", {id: nobody}") }, stalled(v1.ReasonNotFound, older)),
		Entry("a deleted Secret", func() { w.remove(&corev1.Secret{}, "audit") }, waiting(v1.ReasonSecretNotFound, older)),
		Entry("a deleted set", func() { w.remove(&v1.RuntimePluginSet{}, "base") }, waiting(v1.ReasonPluginSetNotFound, older)),
		Entry("an image that does not exist", func() { w.patch("image: absent:1") }, stalled(v1.ReasonImagePullFailed, older)),
		Entry("a pod that admission refuses", func() { w.patch("pod: {serviceAccountName: absent}") }, stalled(v1.ReasonPodRefused, older)),
		Entry("more than a revision holds", func() {
			w.create(&corev1.ConfigMap{ObjectMeta: named("big"), Data: map[string]string{"a": strings.Repeat("a", 1<<20-1)}})
			w.patch("project: {configMapRef: {name: big}}")
		}, stalled(v1.ReasonRevisionTooLarge, older)),
	)

	It("is held when the Secret of an optional plugin vanishes", func() {
		pod := w.serve("{id: audit-jsonl, required: false, configSecretRef: {name: audit}}", "")
		w.remove(&corev1.Secret{}, "audit")
		Eventually(w.status).Should(waiting(v1.ReasonSecretNotFound))
		w.untouched(pod)
	})

	It("never gets the number of an earlier one", func() {
		w.serve(audited, "")
		w.plugins("{id: nobody}")
		Eventually(w.status).Should(stalled(v1.ReasonNotFound))
		w.plugins(audited)
		Eventually(w.revisions).Should(ConsistOf("1"))
		w.start()
		edit("agent", func(h *v1.Harness) { h.Annotations = map[string]string{v1.RestartedAtAnnotation: "now"} })
		w.serves(3)
	})

	It("lets a running turn finish within drainTimeout, and no longer", func() {
		ask := func(change string, answer bool) (last api.Event) {
			agent := w.agent()
			request := api.TurnRequest{Text: `/call demo_connector_post {"channel": "a", "text": "b"}`, Interactive: true}
			for event, err := range agent.Stream(bg, must(agent.CreateSession(bg, api.SessionSettings{})).ID, request) {
				if last = must(event, err); event.Type == api.EventInteractionOpened {
					if w.patch(change); answer {
						Eventually(w.status).Should(waiting(v1.ReasonDraining))
						must(agent.Answer(bg, event.Interaction.ID, api.ActionAllow))
					}
				}
			}
			return last
		}
		Expect(w.serve("{id: demo-connector}", "").Spec.TerminationGracePeriodSeconds).To(HaveValue(BeEquivalentTo(150)))
		Expect(ask("drainTimeout: 100ms", true).Turn.State).To(Equal(api.TurnCompleted))
		w.serves(2)
		Expect(ask("drainTimeout: 1m", false).Turn.State).To(Equal(api.TurnInterrupted))
	})

	It("whose setup fails is rolled back with sessions intact, and is tried again later", func() {
		w.serve(audited, "")
		w.turn("hi")
		obstacle := filepath.Join(lab.Node.VolumeDir(get[corev1.PersistentVolumeClaim](podName)), "obstacle")
		Expect(os.WriteFile(obstacle, nil, 0o600)).To(Succeed())
		w.secret("audit", "path", "/var/lib/oharness/obstacle/trail.jsonl")
		Eventually(w.status).Should(And(stalled(v1.ReasonSetupFailed, older, "tried again"), HaveField("WantedRevision", int64(2))))
		Expect(w.agent().Sessions(bg, "")).To(HaveField("Items", HaveLen(1)))
		Eventually(w.events).Should(ContainElement(HavePrefix("Warning RolledBack")))

		// The time of the failure lives in the cluster, so moving it back is letting the backoff pass.
		Expect(os.Remove(obstacle)).To(Succeed())
		edit(fmt.Sprintf("%s-%.8s-2", podName, w.harness().UID), func(s *corev1.Secret) {
			marks := rollout.MarksIn(s.Annotations)
			marks.Failure.At = marks.Failure.At.Add(-time.Minute)
			s.Annotations[rollout.MarksAnnotation] = marks.String()
		})
		w.serves(2)
	})

	It("to an unknown model is rolled back, and not tried again", func() {
		w.serve("", "")
		w.patch("model: nobody/x")
		Eventually(w.status).Should(stalled(v1.ReasonUnknownModel, older))
		Expect(asJSON(w.status())).NotTo(ContainSubstring("tried again"))
	})

	It("goes ahead unchecked when a quota refuses the check", func() {
		w.serve("", "")
		// No quota controller runs here, so the quota stays used up until it is removed.
		one := corev1.ResourceList{corev1.ResourcePods: resource.MustParse("1")}
		quota := &corev1.ResourceQuota{ObjectMeta: named("one"), Spec: corev1.ResourceQuotaSpec{Hard: one}}
		w.create(quota)
		quota.Status = corev1.ResourceQuotaStatus{Hard: one, Used: one}
		Expect(w.Status().Update(bg, quota)).To(Succeed())
		Eventually(func() error {
			return w.Create(bg, &corev1.Pod{ObjectMeta: named("probe"), Spec: get[corev1.Pod](podName).Spec}, client.DryRunAll)
		}).
			Should(MatchError(ContainSubstring("exceeded quota")))
		w.patch("instructions: new")
		Eventually(w.events).Should(ContainElement(HavePrefix("Warning CheckSkipped")))
		w.remove(quota, "one")
		Eventually(w.status).Should(has(v1.ConditionAvailable, "True", v1.ReasonServing))
	})

	It("is finished by the next operator, whichever write was the last of this one", func() {
		w.serve("", "")
		for writes, finished := 1, false; !finished; writes++ {
			w.operator.stop()
			w.patch(fmt.Sprintf("instructions: take %d", writes))
			w.startDying(writes)
			Eventually(func() bool {
				w.endProbation()
				died := len(w.operator.written()) >= writes
				finished = !died && w.status().Revision == int64(writes+1) && len(w.revisions()) == 1
				return died || finished
			}).Should(BeTrue())
			w.start()
			w.serves(writes + 1)
			w.endProbation()
			Eventually(w.revisions).Should(HaveLen(1))
		}
		Expect(w.status().Revision).To(BeNumerically(">", 8))
	})

	It("of the default image rolls a few Harnesses at a time", func() {
		w.start()
		w.plugins("")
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
		Eventually(statuses).Should(HaveEach(has(v1.ConditionReady, "True", v1.ReasonServing)))
		changes := must(lab.Client.Watch(bg, &corev1.SecretList{}, client.InNamespace(w.namespace), fromCache))
		defer changes.Stop()
		w.start(func(o *controllers.Options) { o.HarnessImage, o.MaxConcurrentRollouts = o.HarnessImage+"2", 1 })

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
		Eventually(w.status).Should(And(has(v1.ConditionReady, "False", v1.ReasonSuspended), has(v1.ConditionAvailable, "False", v1.ReasonSuspended)))
		Expect(get[corev1.Pod](podName)).To(BeNil())
		w.secret("audit", "path", goodPath)
		w.patch("suspend: false")
		w.serves(1)
		Expect(w.agent().Sessions(bg, "")).To(HaveField("Items", HaveLen(1)))
	})
})
