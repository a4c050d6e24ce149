//go:build e2e

package e2e_test

import (
	"fmt"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/harness/api"
)

var _ = Describe("Agents", func() {
	AfterEach(func() { kubectl("delete ohar --all") })

	It("run from the samples in a restricted namespace, with audit events on the volume", func() {
		kubectl("apply -k config/samples")
		kubectl("wait --for=condition=Ready --timeout=2m harness --all")
		a := connect("demo")
		Expect(a.say("Hello")).To(Equal("The demo tool returned: Hello"))
		a.replace(a.evict)
		Expect(a.onVolume("cat", "audit/events.jsonl")).To(And(
			ContainSubstring("-rw-------"), ContainSubstring(`"permission"`), ContainSubstring(`"tool_execution"`),
		))

		kubectl("delete harness demo --cascade=foreground")
		Expect(kubectl("get pods,services,secrets,pvc -o name -l oharness.dev/harness=demo")).
			To(Equal("persistentvolumeclaim/demo-harness\n"))
		kubectl("apply -k config/samples")
		Expect(connect("demo").Sessions(bg, "")).
			To(HaveField("Items", HaveLen(1)), "a retained claim serves a new Harness")
	})

	It("show a failing plugin from the real process, and nothing of its config", func() {
		secret("failing", "path: /dev/null/"+marker)
		a := deploy("failing", "{id: audit-jsonl, required: false, configSecretRef: {name: failing}}",
			"ephemeral: true")
		Expect(a.condition(v1.ConditionDegraded)).To(HavePrefix(v1.ReasonOptionalPluginFailed))
		seen := kubectl("logs " + a.pod)

		plugins("broken", "{id: audit-jsonl, configSecretRef: {name: failing}}")
		apply(harnessManifest("broken", "broken", "model: openai/fake"))
		broken := &agent{name: "broken"}
		Eventually(broken.condition).WithArguments(v1.PluginConditionPrefix + "audit-jsonl").
			Should(HavePrefix(v1.ReasonSetupFailed))
		seen += kubectl("get ohar,rps,pods,events -o yaml") + kubectl("-n "+system+" logs deployment/oharness-operator")
		Expect(seen).NotTo(ContainSubstring(marker))
	})

	It("load a skill, delegate, wait for approval, write and remember, and keep it all in the next pod", func() {
		secret("anthropic", `baseURL: "`+outside+`/model/"`)
		apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: project},
  data: {skill: "---\ndescription: Reports\n---\nBe terse."}}`)
		a := deploy("worker", "{id: files}, {id: model-anthropic, configSecretRef: {name: anthropic}}",
			`model: anthropic/fake, permissions: {allow: [memory]},
  project: {configMapRef: {name: project}, items: [{key: skill, path: .oharness/skills/report/SKILL.md}]}`)
		approvals := 0
		turn := a.runInteractive(strings.Join([]string{
			`/call skill {"name": "report"}`,
			fmt.Sprintf(`/call task {"prompt": %q}`,
				`/call files_write {"path": "report.md", "content": "All well."}`),
			`/call memory {"action": "save", "name": "style", "description": "Style", "text": "Terse."}`,
			`/call files_glob {"pattern": "project/**"}`,
		}, "\n"), func(event api.Event) {
			if event.Type == api.EventInteractionOpened {
				approvals++
				must(a.Answer(bg, event.Interaction.ID, api.ActionAllow))
			}
		})
		Expect(approvals).To(Equal(1))
		Expect(turn.Text).
			To(Equal("Be terse.\nWrote 9 bytes to workspace/report.md.\nSaved.\n" +
				"project/.oharness/skills/report/SKILL.md\n"))

		a.replace(func() { kubectl("delete pod --wait=false " + a.pod) })
		session := must(a.Sessions(bg, "")).Items[0].ID
		Expect(must(a.History(bg, session, "")).Items).To(ContainElement(HaveField("Turn", &turn)))
		const reread = `/call files_read {"path": "report.md"}` + "\n" +
			`/call memory {"action": "read", "name": "style"}`
		Expect(a.Run(bg, session, api.TurnRequest{Text: reread})).To(HaveField("Text", "All well.\nTerse."))
	})

	It("connect an app through the gateway with no stored login, and share neither connections nor memory", func() {
		kubectl("-n " + system + " create secret generic composio --from-literal=apiKey=" + composioKey +
			" --from-literal=baseURL=" + outside)
		must(execute("", "kubectl", "apply", "-k", "config/cloud"))
		DeferCleanup(func() { must(execute("", "kubectl", "delete", "--wait=false", "-k", "config/cloud")) })
		kubectl("-n " + system + " rollout status --timeout=2m deployment/oharness-cloud")
		secret("sync", `sync: "true"`)
		const (
			entries = "{id: connector-cloud}, {id: memory, configSecretRef: {name: sync}}"
			spec    = `ephemeral: true, permissions: {mode: auto}, ` +
				`cloud: {siteURL: "http://oharness-cloud.oharness-system.svc"}`
			send = `/call cloud_app_execute {"app": "gmail", "tool": "GMAIL_SEND_EMAIL", ` +
				`"version": "20260101_00", "arguments": {}}`
			recall = `/call memory {"action": "read", "name": "tea"}`
		)
		ann, bob := deploy("ann", entries, spec), deploy("bob", entries, spec)
		Eventually(ann.say).WithArguments("/call cloud_app_tools {}").Should(ContainSubstring("gmail"))

		var link string
		turn := ann.runInteractive(`/call cloud_app_tools {"app": "gmail"}`+"\n"+send, func(event api.Event) {
			if event.Type == api.EventInteractionOpened {
				link = must(ann.Answer(bg, event.Interaction.ID, api.ActionConnect)).URL
				_, page := fetch(inside, http.MethodPost, link, "")
				Expect(page).To(ContainSubstring("Connected"))
			}
		})
		Expect(turn.Text).To(HaveSuffix(`{"execution":1}`))
		Expect(bob.say(send)).To(ContainSubstring("not connected"))
		_, executions := fetch(inside, http.MethodGet, outside+"/executions", "")
		Expect(strings.Count(executions, "system:serviceaccount:"+namespace+":")).To(Equal(1))
		gatewayLog := kubectl("-n " + system + " logs deployment/oharness-cloud")
		Expect(kubectl("logs "+ann.pod) + gatewayLog + kubectl("get pod -o yaml "+ann.pod)).
			NotTo(Or(ContainSubstring(composioKey), ContainSubstring(link), ContainSubstring("eyJ")))

		ann.say(`/call memory {"action": "save", "name": "tea", "description": "Drink", "text": "Green"}`)
		ann.replace(ann.evict)
		Eventually(ann.say).WithArguments(recall).Should(Equal("Green"))
		bob.replace(bob.evict)
		Expect(bob.say(recall)).To(ContainSubstring("no memory"))
	})
})
