package controllers_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/harness/api"
)

const (
	audited     = "{id: audit-jsonl, configSecretRef: {name: audit}}"
	auditPlugin = v1.PluginConditionPrefix + "audit-jsonl"
	goodPath    = "/var/lib/oharness/trail.jsonl"
	// badPath passes the plugin's parser and fails its setup, with the path in the error.
	badPath = "/dev/null/" + marker
)

var _ = Describe("A new Harness", func() {
	It("gets one revision and one pod, in few writes, and shows what the process says of its plugins", func() {
		w.operator = runOperator(shippedAccount, lab.OperatorOptions(), 0)
		w.putSecret("audit", "path", goodPath+"\n")
		w.putPlugins(audited + ", {id: connector-cloud, enabled: false, configSecretRef: {name: never-read}}")
		Eventually(w.setStatus).Should(haveCondition(v1.ConditionReady, "True", v1.ReasonResolved))
		w.create(newHarness("agent", ""))
		pod := w.awaitRevision(1)

		Expect(w.status()).To(And(
			haveCondition(auditPlugin, "True", v1.ReasonActive),
			haveCondition(v1.PluginConditionPrefix+"memory", "True", v1.ReasonActive),
			haveCondition(v1.PluginConditionPrefix+"connector-cloud", "False", v1.ReasonDisabled),
			haveCondition(v1.ConditionDegraded, "False", v1.ReasonAsExpected),
			HaveField("Endpoint", "http://agent-harness."+w.namespace+".svc:8080"), HaveField("Plugins", HaveLen(5))))
		Expect(lab.Kubectl(bg, "", "get", "ohar", "-n", w.namespace)).
			To(MatchRegexp(`READY +PLUGINS +MODEL +REASON +AGE\nagent +True +4/4 +demo/scripted +Serving`))
		Expect(w.turn("hi").State).To(Equal(api.TurnCompleted))
		Eventually(func() ([]byte, error) {
			volume := lab.Node.VolumeDir(get[corev1.PersistentVolumeClaim](podName))
			return os.ReadFile(filepath.Join(volume, "trail.jsonl"))
		}).Should(ContainSubstring("tool_execution"))
		Eventually(w.setStatus).
			Should(And(HaveField("Harnesses", int32(1)), HaveField("ReadyHarnesses", int32(1))))
		Eventually(w.events).Should(ConsistOf("Normal Serving: revision 1 serves"))

		w.expectPodKept(pod)
		Expect(w.revisions()).To(ConsistOf("1"))
		Expect(pod.Spec.AutomountServiceAccountToken).To(HaveValue(BeFalse()))
		own := 0
		for _, write := range w.operator.written() {
			if strings.Contains(write, w.namespace) && !strings.Contains(write, "runtimepluginsets") {
				own++
			}
		}
		Expect(own).To(BeNumerically("<=", 14))
		w.operator.stop()
		Expect(w.operator.reads).NotTo(ContainElement(ContainSubstring("never-read")))
	})

	It("converges whatever the order of Harness, set and Secret, saying what it waits for", func() {
		w.startOperator()
		w.create(newHarness("agent", ""))
		Eventually(w.status).Should(beWaiting(v1.ReasonPluginSetNotFound, `"base"`, "create it"))
		w.putPlugins("{id: audit-jsonl, configSecretRef: {name: audit, key: trail}}")
		Eventually(w.status).Should(beWaiting(v1.ReasonSecretNotFound, `"audit-jsonl"`, `"audit"`))
		Eventually(w.setStatus).Should(haveCondition(v1.ConditionReady, "False", v1.ReasonSecretNotFound))
		w.putSecret("audit", "other", "x")
		Eventually(w.status).Should(beWaiting(v1.ReasonKeyNotFound, `"trail"`))
		w.putSecret("audit", "trail", "path: [\n"+marker)
		Eventually(w.status).Should(beStalled(v1.ReasonConfigInvalid, "line 2", `key "trail"`))
		w.putSecret("audit", "trail", "\ufeffpath: "+goodPath+"\r\n")
		w.awaitRevision(1)
	})

	DescribeTable("names what keeps it from starting, and heals", func(
		plugins, spec string, wanted types.GomegaMatcher, mend func(),
	) {
		w.startOperator()
		w.putSecret("audit", "pth", marker)
		w.putPlugins(plugins)
		w.create(newHarness("agent", spec))
		Eventually(w.status).Should(wanted)
		mend()
		w.awaitReady()
	},
		Entry("an unknown plugin", "{id: nobody}", "",
			And(
				beStalled(v1.ReasonNotFound, `"nobody"`),
				haveCondition(v1.PluginConditionPrefix+"nobody", "False", v1.ReasonNotFound),
			), func() { w.putPlugins("") }),
		Entry("a config that the plugin rejects", audited, "",
			And(
				beStalled(v1.ReasonConfigInvalid, `Secret "audit"`, "kubectl logs agent-harness"),
				haveCondition(auditPlugin, "False", v1.ReasonConfigInvalid),
			),
			func() { w.putSecret("audit", "path", goodPath) }),
		Entry("an unknown model", "", "model: nobody/x", beStalled(v1.ReasonUnknownModel),
			func() { w.patch("model: demo/scripted") }),
		Entry("an image that cannot be pulled", "", "image: late:1", beStalled(v1.ReasonImagePullFailed, `"late:1"`),
			func() { lab.Node.AddImage("late") }),
		Entry("a claim that does not bind", "", "storage: {storageClassName: late}",
			beWaiting(v1.ReasonClaimPending, "storageClassName"),
			func() { w.create(&storagev1.StorageClass{ObjectMeta: named("late"), Provisioner: "example.com/x"}) }),
		Entry("no node that fits", "", "pod: {nodeSelector: {gpu: big}}", beWaiting(v1.ReasonUnschedulable),
			func() { w.patch("pod: null") }),
		Entry("a pod that admission refuses", "", "pod: {securityContext: {seccompProfile: {type: Unconfined}}}",
			beStalled(v1.ReasonPodRefused, "PodSecurity"), func() { w.patch("pod: null") }),
		Entry("a missing project", "", "project: {configMapRef: {name: repo}}",
			beWaiting(v1.ReasonConfigMapNotFound, `"repo"`),
			func() { w.create(&corev1.ConfigMap{ObjectMeta: named("repo")}) }),
	)

	It("refuses a plugin that is in two sets", func() {
		w.startOperator()
		w.putPlugins("")
		w.create(newSet("more", "{id: demo-tool}"), newHarness("agent", "pluginSetRefs: [{name: base}, {name: more}]"))
		Eventually(w.status).Should(beStalled(v1.ReasonDuplicatePlugin, `"demo-tool"`, `"base"`, `"more"`))
		w.put(newSet("more", "{id: files}"))
		w.awaitReady()
		Expect(w.status().Plugins[4].ID).To(Equal("files"))
	})

	It("is Degraded without an optional plugin and stalls without a required one, leaking no config", func() {
		w.startOperator()
		w.putSecret("audit", "path", badPath)
		w.putPlugins(audited)
		w.create(newHarness("agent", ""))
		Eventually(w.status).Should(And(
			beStalled(v1.ReasonSetupFailed),
			haveCondition(auditPlugin, "False", v1.ReasonSetupFailed, `Secret "audit"`),
		))
		failed := asJSON(get[corev1.Pod](podName))

		w.putPlugins("{id: audit-jsonl, required: false, configSecretRef: {name: audit}}, " +
			"{id: files, required: false, configSecretRef: {name: absent}}")
		pod := w.awaitReady()
		Expect(w.status()).To(And(
			haveCondition(v1.ConditionDegraded, "True", v1.ReasonOptionalPluginFailed),
			haveCondition(auditPlugin, "False", v1.ReasonSetupFailed),
			haveCondition(v1.PluginConditionPrefix+"files", "False", v1.ReasonConfigInvalid, `"absent"`),
			HaveField("PluginSummary", "4/6")))
		Eventually(w.events).
			Should(ContainElements(HavePrefix("Warning SetupFailed"), HavePrefix("Warning OptionalPluginFailed")))
		Expect([]string{
			failed, asJSON(pod), asJSON(w.events()), asJSON(get[v1.RuntimePluginSet]("base")),
			lab.Node.Logs(w.key(podName)), string(logs.Contents()),
			asJSON(must(w.agent().Context(bg))), asJSON(w.turn("hi")),
		}).To(HaveEach(Not(ContainSubstring(marker))))

		w.putPlugins("")
		w.awaitReplacement(pod)
		Expect(asJSON(w.status())).NotTo(ContainSubstring("audit-jsonl"))
	})

	It("works with the longest name", func() {
		w.startOperator()
		w.putPlugins("")
		name := strings.Repeat("a", 48)
		w.create(newHarness(name, ""))
		status := func() v1.HarnessStatus { return get[v1.Harness](name).Status }
		Eventually(status).Should(beReady())
		edit(name, func(h *v1.Harness) { h.Spec.Instructions = "new" })
		Eventually(status).Should(HaveField("Revision", int64(2)))
	})

	It("works from each sample", func() {
		w.startOperator()
		model := startProvider()
		w.putSecret("openai", "apiKey", "key", "baseURL", model.url)
		w.putSecret("anthropic", "apiKey", "key", "baseURL", model.url)
		for _, sample := range must(filepath.Glob(filepath.Join(root, "config", "samples", "*.yaml"))) {
			if filepath.Base(sample) != "kustomization.yaml" { // Each is applied as an editor on Windows would save it.
				text := "\ufeff" + strings.ReplaceAll(string(must(os.ReadFile(sample))), "\n", "\r\n")
				must(lab.Kubectl(bg, text, "apply", "-n", w.namespace, "-f", "-"))
			}
		}
		Expect(lab.Kubectl(bg, "", "wait", "-n", w.namespace, "--for=condition=Ready", "--timeout=1m", "harness",
			"--all")).To(ContainSubstring("support"))
	})
})

var _ = Describe("A serving Harness", func() {
	It("gets its pod back, with its sessions, after an eviction and a deletion", func() {
		pod := w.serve("", "")
		w.turn("hi")
		w.remove(&corev1.Pod{}, podName)
		pod = w.awaitReplacement(pod)
		lab.Node.Evict(pod)
		w.awaitReplacement(pod)
		Expect(w.agent().Sessions(bg, "")).To(HaveField("Items", HaveLen(1)))
		Expect(w.revisions()).To(ConsistOf("1"))
	})

	It("rolls once for a key that it uses, and never for a label, an unused key or another spelling", func() {
		w.putSecret("audit", "config.json", `{"path": "`+goodPath+`"}`)
		pod := w.serve(audited, "")
		edit("audit", func(s *corev1.Secret) { s.Labels, s.Data["unused"] = map[string]string{"a": "b"}, []byte("x") })
		edit("agent", func(h *v1.Harness) { h.Labels = map[string]string{"a": "b"} })
		w.putPlugins("{id: audit-jsonl, enabled: true, required: true, configSecretRef: {name: audit}}")
		w.putSecret("audit", "config.json",
			"\ufeff{\r\n\t\"path\": \""+strings.ReplaceAll(goodPath, "/", `\/`)+"\"\r\n}\r\n")
		w.expectPodKept(pod)
		Expect(w.revisions()).To(ConsistOf("1"))

		w.putSecret("audit", "config.json", `{"path": "`+goodPath+`.2"}`)
		w.expectPodKept(w.awaitRevision(2))
		w.endProbation()
		Eventually(w.revisions).Should(ConsistOf("2"))
	})

	It("causes no write once settled, also after a restart of the operator and a change of its pod by others", func() {
		pod := w.serve("", "networkPolicy: {egress: [{ports: [{port: 53}]}]}")
		Eventually(func() int32 { return get[v1.RuntimePluginSet]("base").Status.ReadyHarnesses }).
			Should(BeEquivalentTo(1))
		w.startOperator()
		edit(podName, func(p *corev1.Pod) {
			p.Labels["injected"], p.Annotations["injected"] = "true", "true"
			p.Spec.Tolerations = append(p.Spec.Tolerations,
				corev1.Toleration{Key: "injected", Operator: corev1.TolerationOpExists})
		})
		Consistently(w.operator.written, "3s").Should(BeEmpty())
		w.expectPodKept(pod)
	})

	It("believes only a report of its own revision, passes on none of its text, and says Unknown without one", func() {
		pod := w.serve("", "")
		answer := func(report string) { answerProbes(pod, http.StatusOK, report) }
		answer(`{"revision": 9, "plugins": [{"id": "demo-tool", "state": "active"}]}`)
		Eventually(w.status).Should(And(
			haveCondition(v1.ConditionReady, "Unknown", v1.ReasonReportUnavailable),
			haveCondition(v1.ConditionAvailable, "True", v1.ReasonServing),
			haveCondition(v1.PluginConditionPrefix+"demo-tool", "Unknown", v1.ReasonReportUnavailable)))
		const leaky = `{"revision": 1, "plugins": [{"id": "a M"},
			{"id": "demo-tool", "required": true, "version": "a M", "state": "M", "phase": "M", "reason": "M"}]}`
		answer(strings.ReplaceAll(leaky, "M", marker))
		Eventually(w.status).Should(And(
			beStalled(v1.ReasonStopped),
			haveCondition(v1.PluginConditionPrefix+"demo-model", "Unknown", v1.ReasonReportUnavailable),
		))
	})

	It("and its set are deleted at once, with Secrets gone and pods broken", func() {
		w.putSecret("audit", "path", goodPath)
		lab.Node.Evict(w.serve(audited, ""))
		w.remove(&corev1.Secret{}, "audit")
		w.remove(&v1.RuntimePluginSet{}, "base")
		w.remove(&v1.Harness{}, "agent")
		Expect(w.harness()).To(BeNil())
		Expect(get[v1.RuntimePluginSet]("base")).To(BeNil())
	})
})
