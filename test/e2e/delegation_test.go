//go:build e2e

package e2e_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("Two agents", Label("delegation"), func() {
	AfterEach(func() { kubectl("delete ohar --all") })

	It("delegate by Service name with a named key, and stop a cycle at the hop limit", func() {
		for name, peer := range map[string]string{"front": "back", "back": "front"} {
			secret(name+"-keys", peer+": "+marker+"-"+peer)
			secret(name+"-peer", fmt.Sprintf(`config.json: '{"mcpServers": {"peer": {
  "url": "http://%s-harness:8080/mcp", "headers": {"Authorization": "Bearer %s-%s"}}}}'`, peer, marker, name))
			// If the plugin were required, each would wait for the other to start.
			plugins(name, "{id: demo-tool}, {id: audit-jsonl}, "+
				"{id: mcp, required: false, configSecretRef: {name: "+name+"-peer}}")
			apply(harnessManifest(name, name, fmt.Sprintf(`model: openai/fake, description: "I am %[1]s.",
  permissions: {allow: [peer__ask]}, access: {keysSecretRef: {name: %[1]s-keys}, users: ["key:%[2]s"]}`, name, peer)))
		}
		front, back := connect("front"), connect("back")
		for a, description := range map[*agent]string{front: "I am back.", back: "I am front."} {
			Eventually(a.Context).WithArguments(bg).Should(HaveField("Tools", ContainElement(
				And(HaveField("Name", "peer__ask"), HaveField("Description", HavePrefix(description))))))
		}
		delegated := func(prompt string) string { return fmt.Sprintf(`/call peer__ask {"prompt": %q}`, prompt) }

		By("one delegates, and the other's audit names the key")
		Expect(front.say(delegated(`/call demo_echo {"text": "an echo"}`))).To(ContainSubstring(`"text":"an echo"`))
		Eventually(back.onVolume).WithArguments("cat", "audit/events.jsonl").
			Should(MatchRegexp(`"tool":"demo_echo".*"caller":"key:front"`))

		By("each asks the other, more often than the limit allows")
		prompt := "/say the end"
		for range 6 {
			prompt = delegated(prompt)
		}
		Expect(front.say(prompt)).To(ContainSubstring("hop_limit: agents have passed this request on 4 times"))
		Expect(must(back.Sessions(bg, "")).Items).To(HaveLen(3), "one from before, and two of the four hops")
	})
})
