//go:build e2e

package e2e_test

import (
	"encoding/base64"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

// assignIDs has the webhook of ./scc admit the new pods of the agents, the operator and the gateway.
func assignIDs() {
	GinkgoHelper()
	apply(`{apiVersion: v1, kind: Pod, metadata: {name: scc, labels: {app: scc}},
  spec: {terminationGracePeriodSeconds: 0, containers: [{name: main, image: "oharness.local/outside:dev",
  command: [/scc, scc.` + namespace + `.svc],
  readinessProbe: {tcpSocket: {port: 8443}, periodSeconds: 1}, ` + restricted + `}]}}`)
	kubectl("expose pod scc --port=8443")
	DeferCleanup(func() { kubectl("delete mutatingwebhookconfiguration/scc service/scc pod/scc") })
	kubectl("wait --for=condition=Ready --timeout=2m pod/scc")
	apply(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration,
  metadata: {name: scc}, webhooks: [{name: scc.example.com, admissionReviewVersions: [v1], sideEffects: None,
  clientConfig: {service: {namespace: %[1]s, name: scc, port: 8443}, caBundle: %[3]s},
  namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [%[1]s, %[2]s]}]},
  rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]}]}`,
		namespace, system, base64.StdEncoding.EncodeToString([]byte(kubectl("logs scc")))))
}

var _ = Describe("A platform that assigns user ids", Label("ids"), func() {
	It("runs the operator, the gateway, an agent and its sandbox, on the volumes that user 65532 wrote", func() {
		root := func(line string) { must(execute("", "kubectl", strings.Fields(line)...)) }
		awaitSystem := func() { kubectl("-n " + system + " rollout status --timeout=3m deployment") }
		root("delete --ignore-not-found -k config/cloud")
		kubectl("-n " + system + " delete --ignore-not-found secret composio")
		kubectl("-n " + system + " create secret generic composio --from-literal=apiKey=" + composioKey +
			" --from-literal=baseURL=" + outside)
		root("apply -k config/cloud")
		DeferCleanup(func() {
			kubectl("delete ohar assigned --cascade=foreground")
			root("delete -k config/cloud")
			kubectl("-n " + system + " delete secret composio")
			install()
		})
		awaitSystem()
		secret("sync", `sync: "true"`)
		secret("assigned-tools", "config.json: '"+pastedBlock+"'")
		const spec = `permissions: {mode: auto}, cloud: {siteURL: "http://oharness-cloud.oharness-system.svc"}`
		a := deploy("assigned",
			"{id: memory, configSecretRef: {name: sync}}, {id: mcp, configSecretRef: {name: assigned-tools}}",
			spec+`, sandbox: {image: "oharness.local/toolbox:dev"},
  toolContainers: [{name: node, image: "oharness.local/node:dev"}],
  skills: [{image: "oharness.local/skills:dev", path: /skills}]`)
		c := &coder{agent: a, sandbox: "assigned-sandbox", sessionID: a.session()}
		c.awaitSandbox()
		const commit = "git -c user.name=Agent -c user.email=agent@example.com commit -qm note"
		Expect(c.shell("git init -q old && cd old && id -u >note && git add note && " + commit + " && cat note")).
			To(HavePrefix("65532"))
		remember := func(name string) {
			c.call("memory", arguments{"action": "save", "name": name, "description": "Drink", "text": "Hot"})
		}
		remember("tea")

		By("our own ids are refused")
		assignIDs()
		kubectl("annotate ohar assigned oharness.dev/restartedAt=refused")
		Eventually(a.state).Should(And(HavePrefix(v1.ReasonPodRefused), ContainSubstring("out of range")))

		By("the flag lets every pod in")
		a.replace(func() {
			// The old operator must not see this restart, and the new one must not first retry the refused one.
			kubectl("-n " + system + " delete deployment oharness-operator --cascade=foreground")
			kubectl("annotate --overwrite ohar assigned oharness.dev/restartedAt=admitted")
			root("apply -k config/openshift")
			root("apply -k config/openshift/cloud")
			awaitSystem()
		})
		recreatePod(c.sandbox)
		c.awaitSandbox()
		Expect(c.shell("id")).To(HavePrefix("uid=1000680000 gid=0 groups=0,1000680000"))
		Expect(c.shell("cd old && git status")).To(ContainSubstring("dubious ownership"))
		Expect(c.shell("git config --global safe.directory '*' && cd old && id -u >>note && git add note && " +
			commit + " && git show HEAD:note")).To(HavePrefix("65532\n1000680000"))
		Expect(c.call("skill", arguments{"name": "weigh-1"})).To(ContainSubstring("weigh.sh"))
		Eventually(c.call).WithArguments("everything__echo", arguments{"message": "Hello"}).
			Should(ContainSubstring("Echo: Hello"))
		remember("coffee")

		By("an agent without its volume gets both notes from the gateway")
		kubectl("delete ohar assigned --cascade=foreground")
		a = deploy("assigned", "{id: memory, configSecretRef: {name: sync}}",
			"ephemeral: true, "+spec)
		for _, name := range []string{"tea", "coffee"} {
			Eventually(a.say).WithArguments(callLine("memory", arguments{"action": "read", "name": name})).
				Should(Equal("Hot"))
		}
	})

	It("gets no id from the chart", func() {
		const values = "gateway.enabled=true,gateway.allowSubjects={nobody}"
		namesAnID := MatchRegexp(`(runAsUser|runAsGroup|fsGroup): \d`)
		hasFlag := ContainSubstring("- --platform-user-ids\n")
		Expect(execute("", "helm", "template", "config/helm", "--set", values)).To(And(namesAnID, Not(hasFlag)))
		Expect(execute("", "helm", "template", "config/helm", "--set", values+",platformUserIDs=true")).
			To(And(hasFlag, Not(namesAnID)))
	})
})
