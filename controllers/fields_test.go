package controllers_test

import (
	"net/http/httptest"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/report"
	"github.com/oharness/oharness-operator/test/fakemodel"
)

const (
	echo = `/call demo_echo {"text": "a"}` + "\n"
	post = `/call demo_connector_post {"channel": "ops", "text": "b"}` + "\n"
)

var _ = Describe("The field", func() {
	It("instructions, permissions, audit and limits reach the agent", func() {
		w.serve("{id: demo-connector}, {id: audit-jsonl}", `instructions: Be brief., audit: false,
			limits: {maxSteps: 3},
			permissions: {allow: ["demo_connector_post(ops)"], ask: ["demo_echo(ask)"], deny: ["demo_echo(no*)"]}`)
		Expect(w.agent().Context(bg)).To(HaveField("Instructions", "Be brief."))
		Expect(w.turn(post).Text).To(HavePrefix("Posted"))
		Expect(w.turn(`/call demo_echo {"text": "ask"}`).Text).To(ContainSubstring("approval"))
		Expect(w.turn(`/call demo_echo {"text": "nope"}`).Text).To(ContainSubstring("denies it"))
		Expect(w.turn(echo + echo + echo).Error).To(HaveField("Code", api.CodeMaxSteps))

		w.patch("permissions: {mode: plan}, limits: {maxTokensPerTurn: 3000}")
		w.awaitRevision(2)
		Expect(w.turn(post).Text).To(ContainSubstring("plan mode"))
		Expect(w.turn(echo + string(make([]byte, 9000))).Error).To(HaveField("Code", api.CodeMaxTokens))

		w.patch("permissions: {mode: auto}, limits: {turnTimeout: 50ms}")
		w.awaitRevision(3)
		agent := w.agent()
		session := must(agent.CreateSession(bg, api.SessionSettings{}))
		request := api.TurnRequest{Text: `/call demo_echo {"text": "ask"}`, Interactive: true}
		Expect(agent.Run(bg, session.ID, request)).To(HaveField("Error.Code", api.CodeTurnTimeout))
		volume := lab.Node.VolumeDir(get[corev1.PersistentVolumeClaim](podName))
		Expect(os.ReadFile(filepath.Join(volume, "audit", "events.jsonl"))).To(BeEmpty())
	})

	It("limits.approvalTimeout ends a wait, and limits.sessionTTL deletes the session", func() {
		w.serve("{id: demo-connector}", "limits: {approvalTimeout: 50ms}")
		agent := w.agent()
		must(agent.EnsureSession(bg, "idle", api.SessionSettings{}))
		must(agent.Submit(bg, "idle", "unanswered", api.TurnRequest{Text: post, Interactive: true}))
		Eventually(agent.Turn).WithArguments(bg, "idle", "unanswered").Should(HaveField("State", api.TurnCompleted))
		Expect(must(agent.History(bg, "idle", "")).Items).To(ContainElement(And(
			HaveField("Type", api.EventInteractionClosed), HaveField("Interaction.Outcome", api.OutcomeExpired),
		)))

		w.patch("limits: {sessionTTL: 50ms}")
		w.awaitRevision(2)
		Eventually(w.agent().Sessions).WithArguments(bg, "").Should(HaveField("Items", BeEmpty()))
	})

	It("project adds rules and skills, and cannot set a plugin", func() {
		w.create(&corev1.ConfigMap{ObjectMeta: named("repo"), Data: map[string]string{
			"config": `{"runtimePlugins": [{"id": "files"}], "permissions": {"deny": ["demo_echo"], "allow": ["*"]}}`,
			"skill":  "---\ndescription: Triage\n---\nSort it.",
		}})
		w.serve("{id: demo-connector}", `project: {configMapRef: {name: repo}, items: [
			{key: config, path: .oharness/config.json}, {key: skill, path: .oharness/skills/triage/SKILL.md}]}`)
		Expect(w.status()).To(And(
			haveCondition(v1.ConditionDegraded, "True", v1.ReasonProjectSetsPlugins),
			HaveField("Plugins", Not(ContainElement(HaveField("ID", "files")))),
		))
		Expect(w.turn(echo + post + `/call skill {"name": "triage"}`).Text).
			To(MatchRegexp(`(?s)denies it.*approval.*Sort it`))

		edit("repo", func(c *corev1.ConfigMap) { c.Data["skill"] = "no front matter" })
		Eventually(w.status).Should(haveCondition(v1.ConditionDegraded, "True", string(report.WarningSkillSkipped)))

		edit("repo", func(c *corev1.ConfigMap) { c.Data["config"] = `{"permissions": ` })
		Eventually(w.status).
			Should(beStalled(v1.ReasonProjectInvalid, "Revision 2, with older settings, keeps serving"))
	})

	It("caBundleRef lets the agent trust a private CA", func() {
		model := httptest.NewTLSServer(&fakemodel.Server{})
		DeferCleanup(model.Close)
		w.putSecret("openai", "baseURL", model.URL)
		w.serve("{id: model-openai, configSecretRef: {name: openai}}", "model: openai/fake")
		Expect(w.turn("hi").Error).To(MatchError(ContainSubstring("not trusted")))

		w.create(&corev1.ConfigMap{ObjectMeta: named("ca"), Data: map[string]string{
			"ca.crt": "rubbish", "real": string(certificateOf(model)),
		}})
		w.patch("caBundleRef: {name: ca}")
		Eventually(w.status).Should(beStalled(v1.ReasonCABundleInvalid))
		w.patch("caBundleRef: {name: ca, key: real}")
		w.awaitRevision(2)
		Expect(w.turn("hi").State).To(Equal(api.TurnCompleted))
	})

	It("ephemeral has no claim, no connector-cloud and no sessions beyond its pod", func() {
		pod := w.serve("", "ephemeral: true")
		w.turn("hi")
		Expect(get[corev1.PersistentVolumeClaim](podName)).To(BeNil())
		Expect(w.status().Plugins).NotTo(ContainElement(HaveField("ID", "connector-cloud")))
		w.remove(&corev1.Pod{}, podName)
		w.awaitReplacement(pod)
		Expect(w.agent().Sessions(bg, "")).To(HaveField("Items", BeEmpty()))
	})

	It("pod reaches the pod", func() {
		w.create(&corev1.ServiceAccount{ObjectMeta: named("shared")},
			&schedulingv1.PriorityClass{ObjectMeta: named("high"), Value: 7},
			&nodev1.RuntimeClass{ObjectMeta: named("sandbox"), Handler: "runsc"})
		pod := w.serve("", `pod: {labels: {team: a}, annotations: {note: b}, env: [{name: PRICE, value: "$(HOME)"}],
			resources: {limits: {memory: 100M}},
			tolerations: [{key: gpu, operator: Exists}], affinity: {nodeAffinity: {}},
			priorityClassName: high, runtimeClassName: sandbox,
			serviceAccountName: shared, imagePullSecrets: [{name: registry}], securityContext: {runAsUser: 1000}}`)
		Expect(pod.Labels).To(HaveKeyWithValue("team", "a"))
		Expect(pod.Annotations).To(HaveKeyWithValue("note", "b"))
		Expect(pod.Spec.Containers[0].Env).To(ContainElements(
			corev1.EnvVar{Name: "PRICE", Value: "$$(HOME)"}, corev1.EnvVar{Name: "GOMEMLIMIT", Value: "80000000"},
		))
		Expect(pod.Spec).To(And(
			HaveField("Tolerations", ContainElement(HaveField("Key", "gpu"))),
			HaveField("Affinity.NodeAffinity", Not(BeNil())),
			HaveField("Priority", HaveValue(BeEquivalentTo(7))),
			HaveField("RuntimeClassName", HaveValue(Equal("sandbox"))),
			HaveField("ServiceAccountName", "shared"),
			HaveField("ImagePullSecrets", ConsistOf(HaveField("Name", "registry"))),
			HaveField("SecurityContext.RunAsUser", HaveValue(BeEquivalentTo(1000))),
			HaveField("SecurityContext.FSGroup", HaveValue(BeEquivalentTo(65532)))))
	})

	It("networkPolicy shapes or removes the policy, without a restart", func() {
		pod := w.serve("", "")
		policy := func() *networkingv1.NetworkPolicy { return get[networkingv1.NetworkPolicy](podName) }
		Expect(asJSON(policy().Spec)).To(MatchJSON(`{"podSelector": {"matchLabels": {"oharness.dev/harness": "agent"}},
			"policyTypes": ["Ingress"], "ingress": [
			{"ports": [{"protocol": "TCP", "port": 8081}]},
			{"ports": [{"protocol": "TCP", "port": 8080}], "from": [{"podSelector": {}}]}]}`))
		w.patch("networkPolicy: {ingressFrom: [{namespaceSelector: {}}], egress: [{ports: [{port: 443}]}]}")
		Eventually(policy).Should(And(
			HaveField("Spec.PolicyTypes", HaveLen(2)),
			HaveField("Spec.Ingress", ContainElement(HaveField("From", HaveLen(2)))),
		))
		w.patch("networkPolicy: {ingressFrom: [{ipBlock: {cidr: nonsense}}]}")
		Eventually(w.status).Should(beStalled(v1.ReasonObjectRefused, "NetworkPolicy", "nonsense"))
		w.patch("networkPolicy: {enabled: false}")
		Eventually(policy).Should(BeNil())
		Expect(w.awaitReady().UID).To(Equal(pod.UID))
	})

	It("storage grows and disowns the claim, and refuses by name what cannot be done", func() {
		pod := w.serve("", "storage: {size: 2Gi, deletionPolicy: Delete}")
		claim := func() *corev1.PersistentVolumeClaim { return get[corev1.PersistentVolumeClaim](podName) }
		Expect(metav1.IsControlledBy(claim(), w.harness())).To(BeTrue())
		w.patch("storage: {size: 3Gi, deletionPolicy: Retain}")
		Eventually(func() string { return claim().Spec.Resources.Requests.Storage().String() }).Should(Equal("3Gi"))
		Expect(claim().OwnerReferences).To(BeEmpty())
		w.patch("storage: {size: 1Gi}")
		Eventually(w.status).Should(beStalled(v1.ReasonStorageChangeRefused, "storage.size", "3Gi"))
		w.patch("storage: {size: null, storageClassName: other}")
		Eventually(w.status).Should(beStalled(v1.ReasonStorageChangeRefused, "storage.storageClassName"))
		w.patch("storage: null")
		Expect(w.awaitReady().UID).To(Equal(pod.UID))

		w.remove(&corev1.PersistentVolumeClaim{}, podName)
		w.patch("instructions: new")
		Eventually(w.status).Should(beStalled(v1.ReasonClaimDeleted))
		w.expectPodKept(pod)
	})
})
