//go:build e2e

package e2e_test

import (
	"context"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/harness/api"
)

// keepTalking runs turns until the function that it returns is called, which gives their number and the first failure.
func (a *agent) keepTalking() func() (int, error) {
	session := a.session()
	ctx, stop := context.WithCancel(bg)
	var turns int
	failure := make(chan error)
	go func() {
		var err error
		for ; ctx.Err() == nil && err == nil; turns++ {
			var turn api.Turn
			turn, err = a.Run(bg, session, api.TurnRequest{Text: "/sleep 50ms"})
			if turn.Error != nil {
				err = turn.Error
			}
		}
		failure <- err
	}()
	return func() (int, error) {
		stop()
		err := <-failure
		return turns, err
	}
}

var _ = Describe("Changes", Ordered, func() {
	const older = "with older settings, keeps serving"
	var retried *agent

	AfterAll(func() { kubectl("delete ohar --all") })

	// The backoff passes while the other specs run.
	It("roll back a setup that fails in the new pod, with sessions intact", func() {
		retried = deploy("retried", "{id: files}", "permissions: {mode: auto}")
		retried.say(`/call files_write {"path": "obstacle", "content": "x"}`)
		secret("retried", "path: /var/lib/oharness/workspace/obstacle/audit.jsonl")
		plugins("retried", "{id: files}, {id: audit-jsonl, configSecretRef: {name: retried}}")
		Eventually(retried.state).Should(And(HavePrefix(v1.ReasonSetupFailed), ContainSubstring(older)))
		retried.awaitReachable()
		Expect(retried.Sessions(bg, "")).To(HaveField("Items", HaveLen(1)))
		retried.onVolume("rm", "workspace/obstacle")
	})

	It("that are bad fail no turn and touch no pod, and an eviction brings the last good revision back", func() {
		const entries = "{id: audit-jsonl, configSecretRef: {name: steady, key: config}}"
		config := func(text string) { secret("steady", fmt.Sprintf("config: %q", text)) }
		image := func(name string) { kubectl("patch ohar steady --type=merge -p", `{"spec": {"image": "`+name+`"}}`) }
		config("{}")
		a := deploy("steady", entries, "")
		for _, change := range []struct {
			reason      string
			spoil, mend func()
		}{
			{v1.ReasonConfigInvalid, func() { config("path: relative") }, func() { config("{}") }},
			{v1.ReasonConfigInvalid, func() { config("a: b\n\tc: d") }, func() { config("{}") }},
			{v1.ReasonNotFound, func() { plugins("steady", "{id: nobody}") }, func() { plugins("steady", entries) }},
			{v1.ReasonSecretNotFound, func() { kubectl("delete secret steady") }, func() { config("{}") }},
			{v1.ReasonImagePullFailed, func() { image("oharness.local/absent:1") }, func() { image("") }},
		} {
			By(change.reason)
			pod, stop := a.podUID(), a.keepTalking()
			change.spoil()
			Eventually(a.state).Should(And(HavePrefix(change.reason), ContainSubstring(older)))
			Consistently(a.podUID, time.Second).Should(Equal(pod))
			Expect(stop()).To(BeNumerically(">", 1))

			a.replace(a.evict)
			Eventually(a.status).Should(HaveField("Revision", int64(1)))
			Expect(a.state()).To(HavePrefix(change.reason))
			change.mend()
			Eventually(a.state).Should(Equal("Serving: revision 1 serves"))
		}
	})

	It("let a 20-second turn finish on the old key, with its approval, and give the next turn the new key", func() {
		key := func(value string) { secret("rotated", `baseURL: "`+outside+`/model/", apiKey: `+value) }
		key("key-old1")
		a := deploy("rotated", "{id: demo-connector}, {id: model-anthropic, configSecretRef: {name: rotated}}",
			"model: anthropic/fake")
		a.replace(func() {
			const prompt = "/sleep 20s\n/key\n" + `/call demo_connector_post {"channel": "a", "text": "b"}`
			turn := a.runInteractive(prompt, func(event api.Event) {
				if event.Type == api.EventTurnStarted {
					key("key-new2")
				}
				if event.Type == api.EventInteractionOpened {
					Eventually(a.state).Should(HavePrefix(v1.ReasonDraining))
					must(a.Answer(bg, event.Interaction.ID, api.ActionAllow))
				}
			})
			Expect(turn.Text).To(Equal("old1"))
		})
		Expect(a.say("/key")).To(Equal("new2"))
	})

	It("that crash soon after Ready are rolled back, and status shows the log to those who may read it", func() {
		a := deploy("crashing", "{id: hello-tools, module: /hello-module}",
			`image: "oharness.local/modular:dev", ephemeral: true`)
		must(kubectlHarness("", "restart crashing"))
		Eventually(a.state).Should(Equal("Serving: revision 2 serves"))

		// A pod that is ready again before the operator has looked goes on, so it crashes until it is replaced.
		crashing := a.podUID()
		Eventually(func() string {
			if a.podUID() == crashing {
				_, _ = execute("", "kubectl", "-n", namespace, "exec", a.pod, "--", "/outside", "kill", "/hello-module")
			}
			return a.state()
		}).Should(And(HavePrefix(v1.ReasonExited), ContainSubstring("Revision 1, "+older)))
		status := must(kubectlHarness("", "status crashing"))
		GinkgoWriter.Println(status)
		Expect(status).To(MatchRegexp(`(?s)From the log of the failed pod:.*"level":"ERROR"`))

		kubectl("create rolebinding onlooker --clusterrole=view --user=onlooker")
		Eventually(kubectlHarness).WithArguments("", "status crashing --as=onlooker").
			Should(ContainSubstring("you need the right to get secrets/crashing-harness-log"))

		kubectl("annotate ohar crashing " + v1.RestartedAtAnnotation + "-")
		Eventually(kubectl).WithArguments("get secret --ignore-not-found crashing-harness-log").Should(BeEmpty())
	})

	It("succeed on a later retry, once the cause is gone", func() {
		Eventually(retried.state, 4*time.Minute).Should(Equal("Serving: revision 2 serves"))
	})
})
