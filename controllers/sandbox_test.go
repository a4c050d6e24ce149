package controllers_test

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

const sandboxName = "agent-sandbox"

func sandboxPod() *corev1.Pod { return get[corev1.Pod](sandboxName) }

func haveSandbox() types.GomegaMatcher {
	return haveCondition(v1.ConditionSandboxReady, "True", v1.ReasonServing)
}

// lackSandbox matches an agent that serves without its sandbox.
func lackSandbox(reason string, words ...string) types.GomegaMatcher {
	return And(beReady(), haveCondition(v1.ConditionSandboxReady, "False", reason, words...),
		haveCondition(v1.ConditionDegraded, "True", v1.ReasonSandboxNotReady, words...))
}

func shell(line string) string { return fmt.Sprintf("/call shell {\"command\": %q}\n", line) }

// mutatePods has a webhook change each new pod, as a registry mirror does.
func (w *world) mutatePods() {
	mutate := func(_ context.Context, request admission.Request) admission.Response {
		pod := parse[corev1.Pod](string(request.Object.Raw))
		pod.Spec.Containers[0].Image += "-mirrored"
		metav1.SetMetaDataLabel(&pod.ObjectMeta, "mutated", "true")
		return admission.PatchResponseFromRaw(request.Object.Raw, []byte(asJSON(pod)))
	}
	server := httptest.NewTLSServer(&admission.Webhook{Handler: admission.HandlerFunc(mutate)})
	DeferCleanup(server.Close)
	hook := parse[admissionv1.MutatingWebhookConfiguration](`{metadata: {name: ` + w.namespace + `},
  webhooks: [{name: mirror.example.com, sideEffects: None, admissionReviewVersions: [v1],
  clientConfig: {url: "` + server.URL + `"},
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ` + w.namespace + `}},
  rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]}]}`)
	hook.Webhooks[0].ClientConfig.CABundle = certificateOf(server)
	w.create(&hook, &corev1.ServiceAccount{ObjectMeta: named("probe")})
	Eventually(func() (map[string]string, error) {
		probe := parse[corev1.Pod](`{metadata: {name: probe}, spec: {serviceAccountName: probe,
			containers: [{name: a, image: a, securityContext: {runAsNonRoot: true, allowPrivilegeEscalation: false,
			capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}}]}}`)
		err := w.Create(bg, &probe, client.DryRunAll)
		return probe.Labels, err
	}).Should(HaveKey("mutated"))
}

var _ = Describe("A sandbox", func() {
	BeforeEach(func() { lab.Node.AddImage("python") })

	It("runs commands behind a wall of its own, and costs no write once settled", func() {
		w.mutatePods()
		w.create(&nodev1.RuntimeClass{ObjectMeta: named("kata"), Handler: "kata"})
		w.putSecret("git", "token", marker)
		pod := w.serve("", `permissions: {mode: auto}, networkPolicy: {egress: [{ports: [{port: 443}]}]},
			pod: {labels: {team: a}, env: [{name: PROXY, value: b}], imagePullSecrets: [{name: registry}],
				tolerations: [{key: gpu, operator: Exists}]},
			sandbox: {image: "python:3", storage: {size: 3Gi}, env: [{name: PRICE, value: "$(HOME)"}],
				resources: {limits: {memory: 2Gi}}, runtimeClassName: kata, securityContext: {runAsUser: 1000},
				git: [{url: "https://git.example.com/shop.git", secretRef: {name: git}, push: true}]}`)
		Eventually(w.status).Should(And(haveSandbox(), haveCondition(v1.ConditionDegraded, "False", "AsExpected")))
		Expect(w.turn(shell(`echo "[$PRICE][$PROXY]" > a`) + `/call files_read {"path": "a"}`).Text).
			To(ContainSubstring("[$(HOME)][]"))
		Expect(os.ReadFile(filepath.Join(lab.Node.MountDir(pod, "git-0"), "token"))).To(BeEquivalentTo(marker))
		Expect(os.ReadFile(filepath.Join(lab.Node.MountDir(pod, "home"), "plugins.json"))).To(And(
			ContainSubstring(`shop.git","credentialsDir":"%s","push":true`, lab.Node.MountDir(pod, "git-0")),
			Not(ContainSubstring(marker))))

		sandbox := sandboxPod()
		Expect(sandbox.Labels).To(And(HaveKey("mutated"), Not(HaveKey("team"))))
		Expect(sandbox.Spec).To(And(
			HaveField("AutomountServiceAccountToken", HaveValue(BeFalse())),
			HaveField("EnableServiceLinks", HaveValue(BeFalse())),
			HaveField("ServiceAccountName", sandboxName),
			HaveField("RuntimeClassName", HaveValue(Equal("kata"))),
			HaveField("SecurityContext.RunAsUser", HaveValue(BeEquivalentTo(1000))),
			HaveField("ImagePullSecrets", HaveLen(1)),
			HaveField("Tolerations", ContainElement(HaveField("Key", "gpu")))))
		Expect(sandbox.Spec.Containers[0].Resources.Limits.Memory().String()).To(Equal("2Gi"))
		Expect(asJSON(sandbox.Spec.Volumes)).To(MatchJSON(`[{"name": "bin", "emptyDir": {}},
			{"name": "data", "persistentVolumeClaim": {"claimName": "agent-sandbox"}}, {"name": "tmp", "emptyDir": {}},
			{"name": "token", "secret": {"secretName": "agent-sandbox", "defaultMode": 288}}]`))
		Expect(get[corev1.PersistentVolumeClaim](sandboxName).Spec.Resources.Requests.Storage().String()).
			To(Equal("3Gi"))
		Expect(get[corev1.Secret](sandboxName).Data).NotTo(Equal(get[corev1.Secret](podName).Data))

		selects := func(selector *metav1.LabelSelector, pod *corev1.Pod) bool {
			return must(metav1.LabelSelectorAsSelector(selector)).Matches(labels.Set(pod.Labels))
		}
		agents, own := get[networkingv1.NetworkPolicy](podName).Spec, get[networkingv1.NetworkPolicy](sandboxName).Spec
		Expect(selects(&agents.PodSelector, sandbox)).To(BeFalse())
		Expect(selects(metav1.SetAsLabelSelector(get[corev1.Service](podName).Spec.Selector), sandbox)).To(BeFalse())
		Expect(selects(agents.Ingress[1].From[0].PodSelector, sandbox)).To(BeFalse())
		Expect(selects(agents.Ingress[1].From[0].PodSelector, &corev1.Pod{})).To(BeTrue())
		Expect(selects(agents.Egress[1].To[0].PodSelector, sandbox)).To(BeTrue())
		Expect(selects(metav1.SetAsLabelSelector(get[corev1.Service](sandboxName).Spec.Selector), sandbox)).To(BeTrue())
		Expect(selects(&own.PodSelector, sandbox)).To(BeTrue())
		Expect(selects(own.Ingress[0].From[0].PodSelector, pod)).To(BeTrue())
		Expect(own).To(And(HaveField("PolicyTypes", HaveLen(2)), HaveField("Egress", BeEmpty())))

		Eventually(w.setStatus).Should(HaveField("ReadyHarnesses", BeEquivalentTo(1)))
		w.startOperator()
		w.requeue("agent")
		Consistently(w.operator.written).Should(BeEmpty())

		w.patch("sandbox: {egress: [{ports: [{port: 53}]}]}")
		Eventually(w.status).Should(haveSandbox())
		Expect(get[networkingv1.NetworkPolicy](sandboxName).Spec.Egress).To(HaveLen(1))
		Expect(sandboxPod().UID).To(Equal(sandbox.UID))
	})

	It("lives apart from the agent's rollouts, and is repaired, suspended and removed", func() {
		pod := w.serve("", `sandbox: {image: "python:3"}`)
		Eventually(w.status).Should(haveSandbox())
		sandbox := sandboxPod()

		w.patch("instructions: new")
		pod = w.awaitReplacement(pod)
		w.patch("image: missing")
		Eventually(w.status).Should(And(beStalled(v1.ReasonImagePullFailed), haveSandbox()))
		Expect(sandboxPod()).To(And(HaveField("UID", sandbox.UID), HaveField("DeletionTimestamp", BeNil())))

		w.patch("image: null, sandbox: {image: missing}")
		Eventually(w.status).Should(lackSandbox(v1.ReasonImagePullFailed, `"missing"`, "spec.sandbox.image"))
		w.patch(`sandbox: {image: "python:4", securityContext: {seccompProfile: {type: Unconfined}}}`)
		Eventually(w.status).Should(lackSandbox(v1.ReasonPodRefused, "seccomp"))
		w.patch("sandbox: {securityContext: null}")
		Eventually(w.status).Should(haveSandbox())
		Expect(get[corev1.Pod](podName).UID).To(Equal(pod.UID))

		sandbox = sandboxPod()
		w.remove(&networkingv1.NetworkPolicy{}, sandboxName)
		edit(sandboxName, func(s *corev1.Service) { s.Spec.Selector = nil })
		edit(sandboxName, func(p *corev1.Pod) { p.Labels[v1.HarnessLabel] = "agent" })
		Eventually(func(g Gomega) {
			g.Expect(get[networkingv1.NetworkPolicy](sandboxName)).NotTo(BeNil())
			g.Expect(get[corev1.Service](sandboxName).Spec.Selector).NotTo(BeEmpty())
			g.Expect(sandboxPod().Labels).To(Equal(sandbox.Labels))
		}).Should(Succeed())
		lab.Node.Evict(sandbox)
		Eventually(w.status).Should(lackSandbox(v1.ReasonEvicted))

		w.patch("suspend: true")
		Eventually(w.status).Should(haveCondition(v1.ConditionSandboxReady, "False", v1.ReasonSuspended))
		Eventually(sandboxPod).Should(BeNil())
		w.patch("suspend: false")
		Eventually(w.status).Should(And(beReady(), haveSandbox()))

		w.patch("sandbox: null, image: missing")
		Eventually(func() *networkingv1.NetworkPolicy { return get[networkingv1.NetworkPolicy](sandboxName) }).
			Should(BeNil())
		Expect(sandboxPod()).To(BeNil())
		Eventually(w.status).Should(beStalled(v1.ReasonImagePullFailed))
		Expect(w.status().Conditions).NotTo(ContainElement(HaveField("Type", v1.ConditionSandboxReady)))
		Expect(get[corev1.Secret](sandboxName)).NotTo(BeNil(), "the serving pod mounts it")
		Expect(get[corev1.PersistentVolumeClaim](sandboxName)).To(HaveField("DeletionTimestamp", BeNil()))
	})

	It("names a missing credential and an unbound claim, and takes a disposable claim with it", func() {
		w.serve("", `sandbox: {image: python, storage: {storageClassName: none, deletionPolicy: Delete}}`)
		w.requeueUntil(lackSandbox(v1.ReasonClaimPending, "sandbox.storage.storageClassName"))
		w.patch("sandbox: null")
		Eventually(func() *metav1.Time { return get[corev1.PersistentVolumeClaim](sandboxName).DeletionTimestamp }).
			ShouldNot(BeNil())

		w.remove(&v1.Harness{}, "agent")
		w.create(newHarness("brief", `ephemeral: true,
			sandbox: {image: python, git: [{url: "https://git.example.com/a", secretRef: {name: git}}]}`))
		status := func() v1.HarnessStatus { return get[v1.Harness]("brief").Status }
		Eventually(status).Should(lackSandbox(v1.ReasonSecretNotFound, `Secret "git"`))
		w.putSecret("git", "username", "me")
		Eventually(status).Should(lackSandbox(v1.ReasonKeyNotFound, "password"))
		w.putSecret("git", "username", "me", "password", marker)
		Eventually(status).Should(haveSandbox())
		password := filepath.Join(lab.Node.MountDir(get[corev1.Pod]("brief-harness"), "git-0"), "password")
		Eventually(os.ReadFile).WithArguments(password).Should(BeEquivalentTo(marker))
		Expect(get[corev1.PersistentVolumeClaim]("brief-sandbox")).To(BeNil())
	})

	It("is in a sample, and is refused where it cannot work", func() {
		sample := filepath.Join(root, "config", "samples", "coding-agent.yaml")
		Expect(lab.Kubectl(bg, "", "apply", "--dry-run=server", "-n", w.namespace, "-f", sample)).
			To(ContainSubstring("coder created"))
		git := func(url string) string { return `sandbox: {image: a, git: [{url: "` + url + `"}]}` }
		claim := func(name, claim string) string {
			return "{name: " + name + ", persistentVolumeClaim: {claimName: " + claim + "}}"
		}
		for _, refused := range [][2]string{
			{git("https://me:pw@example.com/a.git"), "no credentials"},
			{git("https://example.com/a.git?token=b"), "URL of a repository"},
			{git("https://example.com/a/../b"), "URL of a repository"},
			{git("ssh://example.com/a.git"), "URL of a repository"},
			{"sandbox: {image: a, securityContext: {runAsUser: 0}}", "as root"},
			{"ephemeral: true, sandbox: {image: a, storage: {size: 1Gi}}", "no storage"},
			{"toolContainers: [{name: Node, image: a}]", "toolContainers[0].name"},
			{"mounts: [{name: a}]", "either configMap or"},
			{"mounts: [" + claim("a", podName) + "]", "cannot name the claim"},
			{"mounts: [" + claim("a", sandboxName) + "]", "cannot name the claim"},
			{"mounts: [" + claim("a", "c") + ", " + claim("b", "c") + "]", "only once"},
			{"skills: [{mount: a}]", "must be in spec.mounts"},
			{"skills: [{path: a}]", "either image or mount"},
			{"skills: [{image: a, path: b}]", "absolute path"},
			{"skills: [{mount: a, path: /b}], mounts: [" + claim("a", "c") + "]", "is relative"},
			{"skills: [{mount: a, path: ../b}], mounts: [" + claim("a", "c") + "]", "no part that is '..'"},
		} {
			Expect(w.Create(bg, newHarness("agent", refused[0]))).To(MatchError(ContainSubstring(refused[1])))
		}
	})
})
