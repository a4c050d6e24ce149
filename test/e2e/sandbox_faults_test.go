//go:build e2e

package e2e_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

// addSmallVolume offers a volume of 4 MiB in the storage class "small". It is the memory volume of a pod.
func addSmallVolume() {
	GinkgoHelper()
	apply(`{apiVersion: v1, kind: Pod, metadata: {name: small}, spec: {terminationGracePeriodSeconds: 0,
  volumes: [{name: small, emptyDir: {medium: Memory, sizeLimit: 4Mi}}],
  containers: [{name: main, image: "oharness.local/outside:dev", command: [sleep, inf],
  volumeMounts: [{name: small, mountPath: /small}], ` + restricted + `}]}}`)
	kubectl("wait --for=condition=Ready --timeout=2m pod/small")
	path := kubectl("get pod small -o jsonpath=/var/lib/kubelet/pods/{.metadata.uid}/volumes") +
		"/kubernetes.io~empty-dir/small"
	apply(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: oharness-small}, spec: {storageClassName: small,
  capacity: {storage: 100Gi}, accessModes: [ReadWriteOnce], local: {path: "` + path + `"},
  nodeAffinity: {required: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In,
  values: [` + kubectl("get pod small -o jsonpath={.spec.nodeName}") + `]}]}]}}}}`)
	DeferCleanup(func() { kubectl("delete --wait=false pod/small persistentvolume/oharness-small") })
}

var _ = Describe("A sandbox that cannot work", Label("sandbox", "sandbox-faults"), func() {
	AfterEach(func() { kubectl("delete ohar --all") })

	It("says why, while its agent serves", func() {
		const toolbox = `image: "oharness.local/toolbox:dev", `
		faults := []struct{ name, sandbox, condition string }{
			{"no-shell", `image: "oharness.local/skills:dev"`, v1.ReasonNoShell + ".*shell"},
			{"foreign", `image: "oharness.local/foreign:dev"`, v1.ReasonWrongArchitecture + ".*processor"},
			{"absent", `image: "oharness.local/absent:1"`, v1.ReasonImagePullFailed + ".*absent:1"},
			{"starved", toolbox + "resources: {limits: {memory: 6Mi}}", v1.ReasonOutOfMemory + ".*memory"},
		}
		plugins("faults", "")
		const common = "model: openai/fake, permissions: {mode: auto}, "
		for _, fault := range faults {
			apply(harnessManifest(fault.name, "faults", common+"ephemeral: true, sandbox: {"+fault.sandbox+"}"))
		}
		addSmallVolume()
		apply(harnessManifest("full", "faults", common+"sandbox: {"+toolbox+"storage: {storageClassName: small}}"))

		for _, fault := range faults {
			a := &agent{name: fault.name}
			Eventually(a.condition).WithArguments(v1.ConditionSandboxReady).Should(MatchRegexp(fault.condition))
			AddReportEntry(fault.name, a.condition(v1.ConditionSandboxReady))
		}
		a := connect("no-shell")
		Eventually(a.condition).WithArguments(v1.ConditionDegraded).Should(HavePrefix(v1.ReasonSandboxNotReady))
		Expect(a.say("Hello")).To(Equal("You said: Hello"))

		By("a full disk is named, and a command can make room")
		a = connect("full")
		c := &coder{agent: a, sandbox: "full-sandbox", sessionID: a.session()}
		c.awaitSandbox()
		Expect(c.shell("cat /dev/zero >large")).To(ContainSubstring("the sandbox's disk is full"))
		note := arguments{"path": "note", "content": "Hello"}
		Expect(c.call("files_write", note)).To(MatchRegexp("full|no space"))
		c.shell("rm large")
		Expect(c.call("files_write", note)).To(HavePrefix("Wrote"))
	})
})
