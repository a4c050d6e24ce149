package controllers_test

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers"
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
		w.secret("audit", "path", goodPath+"\n")
		w.plugins(audited + ", {id: connector-cloud, enabled: false, configSecretRef: {name: never-read}}")
		Eventually(func() v1.RuntimePluginSetStatus { return get[v1.RuntimePluginSet]("base").Status }).Should(has(v1.ConditionReady, "True", v1.ReasonResolved))
		w.create(newHarness("agent", ""))
		pod := w.serves(1)

		Expect(w.status()).To(And(
			has(auditPlugin, "True", v1.ReasonActive), has(v1.PluginConditionPrefix+"memory", "True", v1.ReasonActive),
			has(v1.PluginConditionPrefix+"connector-cloud", "False", v1.ReasonDisabled), has(v1.ConditionDegraded, "False", v1.ReasonAsExpected),
			HaveField("Endpoint", "http://agent-harness."+w.namespace+".svc:8080"), HaveField("Plugins", HaveLen(5))))
		Expect(lab.Kubectl(bg, "", "get", "ohar", "-n", w.namespace)).To(MatchRegexp(`READY +PLUGINS +MODEL +REASON +AGE\nagent +True +4/4 +demo/scripted +Serving`))
		Expect(w.turn("hi").State).To(Equal(api.TurnCompleted))
		Eventually(func() ([]byte, error) {
			return os.ReadFile(filepath.Join(lab.Node.VolumeDir(get[corev1.PersistentVolumeClaim](podName)), "trail.jsonl"))
		}).Should(ContainSubstring("tool_execution"))
		Eventually(func() v1.RuntimePluginSetStatus { return get[v1.RuntimePluginSet]("base").Status }).
			Should(And(HaveField("Harnesses", int32(1)), HaveField("ReadyHarnesses", int32(1))))
		Eventually(w.events).Should(ConsistOf("Normal Serving: revision 1 serves"))

		w.untouched(pod)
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
		w.start()
		w.create(newHarness("agent", ""))
		Eventually(w.status).Should(waiting(v1.ReasonPluginSetNotFound, `"base"`, "create it"))
		w.plugins("{id: audit-jsonl, configSecretRef: {name: audit, key: trail}}")
		Eventually(w.status).Should(waiting(v1.ReasonSecretNotFound, `"audit-jsonl"`, `"audit"`))
		Eventually(func() v1.RuntimePluginSetStatus { return get[v1.RuntimePluginSet]("base").Status }).Should(has(v1.ConditionReady, "False", v1.ReasonSecretNotFound))
		w.secret("audit", "other", "x")
		Eventually(w.status).Should(waiting(v1.ReasonKeyNotFound, `"trail"`))
		w.secret("audit", "trail", "path: [\n"+marker)
		Eventually(w.status).Should(stalled(v1.ReasonConfigInvalid, "line 2", `key "trail"`))
		w.secret("audit", "trail", "\ufeffpath: "+goodPath+"\r\n")
		w.serves(1)
	})

	DescribeTable("names what keeps it from starting, and heals", func(plugins, spec string, wanted types.GomegaMatcher, mend func()) {
		w.start()
		w.secret("audit", "pth", marker)
		w.plugins(plugins)
		w.create(newHarness("agent", spec))
		Eventually(w.status).Should(wanted)
		mend()
		w.ready()
	},
		Entry("an unknown plugin", "{id: nobody}", "",
			And(stalled(v1.ReasonNotFound, `"nobody"`), has(v1.PluginConditionPrefix+"nobody", "False", v1.ReasonNotFound)), func() { w.plugins("") }),
		Entry("a config that the plugin rejects", audited, "",
			And(stalled(v1.ReasonConfigInvalid, `Secret "audit"`, "kubectl logs agent-harness"), has(auditPlugin, "False", v1.ReasonConfigInvalid)),
			func() { w.secret("audit", "path", goodPath) }),
		Entry("an unknown model", "", "model: nobody/x", stalled(v1.ReasonUnknownModel), func() { w.patch("model: demo/scripted") }),
		Entry("an image that cannot be pulled", "", "image: late:1", stalled(v1.ReasonImagePullFailed, `"late:1"`), func() { lab.Node.AddImage("late") }),
		Entry("a claim that does not bind", "", "storage: {storageClassName: late}", waiting(v1.ReasonClaimPending, "storageClassName"),
			func() { w.create(&storagev1.StorageClass{ObjectMeta: named("late"), Provisioner: "example.com/x"}) }),
		Entry("no node that fits", "", "pod: {nodeSelector: {gpu: big}}", waiting(v1.ReasonUnschedulable), func() { w.patch("pod: null") }),
		Entry("a pod that admission refuses", "", "pod: {securityContext: {seccompProfile: {type: Unconfined}}}",
			stalled(v1.ReasonPodRefused, "PodSecurity"), func() { w.patch("pod: null") }),
		Entry("a missing project", "", "project: {configMapRef: {name: repo}}", waiting(v1.ReasonConfigMapNotFound, `"repo"`),
			func() { w.create(&corev1.ConfigMap{ObjectMeta: named("repo")}) }),
	)

	It("refuses a plugin that is in two sets", func() {
		w.start()
		w.plugins("")
		w.create(&v1.RuntimePluginSet{ObjectMeta: named("more"), Spec: parse[v1.RuntimePluginSetSpec]("plugins: [{id: demo-tool}]")},
			newHarness("agent", "pluginSetRefs: [{name: base}, {name: more}]"))
		Eventually(w.status).Should(stalled(v1.ReasonDuplicatePlugin, `"demo-tool"`, `"base"`, `"more"`))
		w.put(&v1.RuntimePluginSet{ObjectMeta: named("more"), Spec: parse[v1.RuntimePluginSetSpec]("plugins: [{id: files}]")})
		w.ready()
		Expect(w.status().Plugins[4].ID).To(Equal("files"))
	})

	It("serves, Degraded, without an optional plugin, and not at all without a required one; neither leaks its config", func() {
		w.start()
		w.secret("audit", "path", badPath)
		w.plugins(audited)
		w.create(newHarness("agent", ""))
		Eventually(w.status).Should(And(stalled(v1.ReasonSetupFailed), has(auditPlugin, "False", v1.ReasonSetupFailed, `Secret "audit"`)))
		failed := asJSON(get[corev1.Pod](podName))

		w.plugins("{id: audit-jsonl, required: false, configSecretRef: {name: audit}}, {id: files, required: false, configSecretRef: {name: absent}}")
		pod := w.ready()
		Expect(w.status()).To(And(has(v1.ConditionDegraded, "True", v1.ReasonOptionalPluginFailed), has(auditPlugin, "False", v1.ReasonSetupFailed),
			has(v1.PluginConditionPrefix+"files", "False", v1.ReasonConfigInvalid, `"absent"`), HaveField("PluginSummary", "4/6")))
		Eventually(w.events).Should(ContainElements(HavePrefix("Warning SetupFailed"), HavePrefix("Warning OptionalPluginFailed")))
		Expect([]string{
			failed, asJSON(pod), asJSON(w.events()), asJSON(get[v1.RuntimePluginSet]("base")), lab.Node.Logs(w.key(podName)), string(logs.Contents()),
			asJSON(must(w.agent().Context(bg))), asJSON(w.turn("hi")),
		}).To(HaveEach(Not(ContainSubstring(marker))))

		w.plugins("")
		w.replaced(pod)
		Expect(asJSON(w.status())).NotTo(ContainSubstring("audit-jsonl"))
	})

	It("works with the longest name", func() {
		w.start()
		w.plugins("")
		name := strings.Repeat("a", 48)
		w.create(newHarness(name, ""))
		status := func() v1.HarnessStatus { return get[v1.Harness](name).Status }
		Eventually(status).Should(has(v1.ConditionReady, "True", v1.ReasonServing))
		edit(name, func(h *v1.Harness) { h.Spec.Instructions = "new" })
		Eventually(status).Should(HaveField("Revision", int64(2)))
	})

	It("works from each sample", func() {
		w.start()
		w.secret("openai", "apiKey", "key")
		w.secret("anthropic", "apiKey", "key")
		for _, sample := range must(filepath.Glob(filepath.Join(root, "config", "samples", "*.yaml"))) {
			if filepath.Base(sample) != "kustomization.yaml" { // Each is applied as an editor on Windows would save it.
				must(lab.Kubectl(bg, "\ufeff"+strings.ReplaceAll(string(must(os.ReadFile(sample))), "\n", "\r\n"), "apply", "-n", w.namespace, "-f", "-"))
			}
		}
		Expect(lab.Kubectl(bg, "", "wait", "-n", w.namespace, "--for=condition=Ready", "--timeout=1m", "harness", "--all")).To(ContainSubstring("support"))
	})
})

var _ = Describe("A serving Harness", func() {
	It("gets its pod back, with its sessions, after an eviction and a deletion", func() {
		pod := w.serve("", "")
		w.turn("hi")
		w.remove(&corev1.Pod{}, podName)
		pod = w.replaced(pod)
		lab.Node.Evict(pod)
		w.replaced(pod)
		Expect(w.agent().Sessions(bg, "")).To(HaveField("Items", HaveLen(1)))
		Expect(w.revisions()).To(ConsistOf("1"))
	})

	It("rolls once for a key that it uses, and never for a label, an unused key or another spelling", func() {
		w.secret("audit", "config.json", `{"path": "`+goodPath+`"}`)
		pod := w.serve(audited, "")
		edit("audit", func(s *corev1.Secret) { s.Labels, s.Data["unused"] = map[string]string{"a": "b"}, []byte("x") })
		edit("agent", func(h *v1.Harness) { h.Labels = map[string]string{"a": "b"} })
		w.plugins("{id: audit-jsonl, enabled: true, required: true, configSecretRef: {name: audit}}")
		w.secret("audit", "config.json", "\ufeff{\r\n\t\"path\": \""+strings.ReplaceAll(goodPath, "/", `\/`)+"\"\r\n}\r\n")
		w.untouched(pod)
		Expect(w.revisions()).To(ConsistOf("1"))

		w.secret("audit", "config.json", `{"path": "`+goodPath+`.2"}`)
		w.untouched(w.serves(2))
		w.endProbation()
		Eventually(w.revisions).Should(ConsistOf("2"))
	})

	It("causes no write once settled, also after a restart of the operator and a change of its pod by others", func() {
		pod := w.serve("", "networkPolicy: {egress: [{ports: [{port: 53}]}]}")
		Eventually(func() int32 { return get[v1.RuntimePluginSet]("base").Status.ReadyHarnesses }).Should(BeEquivalentTo(1))
		w.start()
		edit(podName, func(p *corev1.Pod) {
			p.Labels["injected"], p.Annotations["injected"] = "true", "true"
			p.Spec.Tolerations = append(p.Spec.Tolerations, corev1.Toleration{Key: "injected", Operator: corev1.TolerationOpExists})
		})
		Consistently(w.operator.written, "3s").Should(BeEmpty())
		w.untouched(pod)
	})

	It("believes only a report of its own revision, passes on none of its text, and says Unknown without one", func() {
		pod := w.serve("", "")
		say := func(report string) { answerProbes(pod, http.StatusOK, report) }
		say(`{"revision": 9, "plugins": [{"id": "demo-tool", "state": "active"}]}`)
		Eventually(w.status).Should(And(has(v1.ConditionReady, "Unknown", v1.ReasonReportUnavailable), has(v1.ConditionAvailable, "True", v1.ReasonServing),
			has(v1.PluginConditionPrefix+"demo-tool", "Unknown", v1.ReasonReportUnavailable)))
		say(strings.ReplaceAll(`{"revision": 1, "plugins": [{"id": "a M"}, {"id": "demo-tool", "required": true, "version": "a M", "state": "M", "phase": "M", "reason": "M"}]}`, "M", marker))
		Eventually(w.status).Should(And(stalled(v1.ReasonStopped), has(v1.PluginConditionPrefix+"demo-model", "Unknown", v1.ReasonReportUnavailable)))
	})

	It("and its set are deleted at once, with Secrets gone and pods broken", func() {
		w.secret("audit", "path", goodPath)
		lab.Node.Evict(w.serve(audited, ""))
		w.remove(&corev1.Secret{}, "audit")
		w.remove(&v1.RuntimePluginSet{}, "base")
		w.remove(&v1.Harness{}, "agent")
		Expect(w.harness()).To(BeNil())
		Expect(get[v1.RuntimePluginSet]("base")).To(BeNil())
	})
})

var _ = Describe("The operator", func() {
	It("lists Secrets and ConfigMaps as metadata or by its label, and reads only those that are referred to", func() {
		w.secret("unrelated", "a", "b")
		w.secret("audit", "path", goodPath)
		w.serve(audited, "")
		w.operator.stop()
		for _, read := range w.operator.reads {
			if strings.Contains(read, "/secrets") || strings.Contains(read, "/configmaps") {
				Expect(read).To(Or(ContainSubstring("PartialObjectMetadata"), ContainSubstring("labelSelector=oharness.dev"), ContainSubstring("/secrets/audit ")))
			}
		}
	})

	It("acts only while it holds the lease, and hands it over", func() {
		options := lab.OperatorOptions()
		options.Namespaces, options.LeaderElection, options.LeaderElectionNamespace = []string{w.namespace}, true, shippedAccount.Namespace
		leader := runOperator(shippedAccount, options, 0)
		w.plugins("")
		Eventually(leader.written).ShouldNot(BeEmpty())
		standby := runOperator(shippedAccount, options, 0)
		w.create(newHarness("agent", ""))
		w.serves(1)
		Expect(standby.written()).To(BeEmpty())
		leader.stop()
		w.patch("instructions: new")
		w.serves(2)
	})

	It("shows its metrics to those whom the API server allows, and to nobody else", func() {
		free := must(new(net.ListenConfig).Listen(bg, "tcp", "127.0.0.1:0"))
		options := lab.OperatorOptions()
		options.Namespaces, options.MetricsAddress = []string{w.namespace}, free.Addr().String()
		Expect(free.Close()).To(Succeed())
		runOperator(shippedAccount, options, 0)
		bearer := func(account string) string {
			w.create(&corev1.ServiceAccount{ObjectMeta: named(account)})
			return "Bearer " + must(lab.Token(bg, w.namespace, account))
		}
		must(lab.Kubectl(bg, "", "create", "clusterrolebinding", w.namespace, "--clusterrole=oharness-metrics-reader", "--serviceaccount="+w.namespace+":scraper"))
		selfSigned := must(rest.HTTPClientFor(&rest.Config{TLSClientConfig: rest.TLSClientConfig{Insecure: true}}))
		scrape := func(authorization string) (*http.Response, error) {
			request := must(http.NewRequestWithContext(bg, http.MethodGet, "https://"+options.MetricsAddress+"/metrics", nil))
			request.Header.Set("Authorization", authorization)
			return selfSigned.Do(request)
		}
		Eventually(scrape).WithArguments("").Should(HaveHTTPStatus(http.StatusUnauthorized))
		Eventually(scrape).WithArguments(bearer("stranger")).Should(HaveHTTPStatus(http.StatusForbidden))
		Eventually(scrape).WithArguments(bearer("scraper")).Should(HaveHTTPBody(ContainSubstring("go_goroutines")))
	})

	It("refuses to run without an image", func() {
		Expect(controllers.Run(bg, lab.Config, controllers.Options{MaxConcurrentRollouts: 1})).To(MatchError(ContainSubstring("image")))
	})
})

var _ = Describe("Admission", func() {
	apply := func(kind, name, spec string) error {
		_, err := lab.Kubectl(bg, fmt.Sprintf("apiVersion: oharness.dev/v1\nkind: %s\nmetadata: {name: %q}\nspec: {%s}", kind, name, spec), "apply", "-n", w.namespace, "-f", "-")
		return err
	}

	It("takes the manual's example", func() {
		_, example, _ := strings.Cut(string(must(os.ReadFile(filepath.Join(root, "docs", "resources.md")))), "```yaml\n")
		example, _, _ = strings.Cut(example, "```")
		Expect(lab.Kubectl(bg, example, "apply", "--dry-run=server", "-n", w.namespace, "-f", "-")).To(ContainSubstring("support created"))
	})

	It("refuses what cannot work, and says why", func() {
		for _, name := range []string{strings.Repeat("a", 49), "1st", "a.b"} {
			Expect(apply("Harness", name, "model: a/b")).To(MatchError(ContainSubstring("at most 48 characters")))
		}
		for spec, words := range map[string]string{
			"permissions: {deny: ['a(']}":              "permissions.deny[0]",
			"limits: {turnTimeout: 1d}":                "turnTimeout",
			"drainTimeout: 2h":                         "at most 1h",
			"ephemeral: true, storage: {size: 1Gi}":    "no storage",
			"storage: {size: '0'}":                     "above zero",
			"cloud: {siteURL: 'http://user:pw@cloud'}": "siteURL",
			"project: {configMapRef: {name: a}, items: [{key: a, path: x/../../a}]}": "relative path",
			"project: {configMapRef: {name: a}, items: [{key: a, path: /a}]}":        "relative path",
			"pod: {env: [{name: OHARNESS_HOME, value: /tmp}]}":                       "the operator's",
			"pod: {labels: {oharness.dev/harness: other}}":                           "the operator's",
			"pod: {annotations: {oharness.dev/attempt: '1'}}":                        "the operator's",
			"pod: {securityContext: {runAsUser: 0}}":                                 "as root",
			"pod: {volumes: []}":                                                     "unknown field",
		} {
			Expect(apply("Harness", "agent", "model: a/b, "+spec)).To(MatchError(ContainSubstring(words)), spec)
		}
		Expect(apply("Harness", "agent", "model: gpt-5")).To(MatchError(ContainSubstring("spec.model")))
		for plugins, words := range map[string]string{
			"{id: a}, {id: a}": "Duplicate value", "{id: Upper}": "plugins[0].id", "{id: a.}": "plugins[0].id", "{id: a, config: {key: b}}": "unknown field",
		} {
			Expect(apply("RuntimePluginSet", "base", "plugins: ["+plugins+"]")).To(MatchError(ContainSubstring(words)), plugins)
		}
		w.create(newHarness("agent", ""))
		Expect(w.Patch(bg, w.harness(), client.RawPatch("application/merge-patch+json", []byte(`{"spec": {"ephemeral": true}}`)))).To(MatchError(ContainSubstring("cannot be changed")))
	})
})
