package controllers_test

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

func skillText(body string) string { return "---\ndescription: A skill\n---\n" + body }

func putSkill(dir, name, body string) {
	GinkgoHelper()
	Expect(os.MkdirAll(filepath.Join(dir, name), 0o700)).To(Succeed())
	Expect(os.WriteFile(filepath.Join(dir, name, "SKILL.md"), []byte(skillText(body)), 0o600)).To(Succeed())
}

var _ = Describe("The field", func() {
	It("mounts and skills bring files from ConfigMaps, claims and images", func() {
		lab.Node.AddImage("skills")
		inImage := GinkgoT().TempDir()
		putSkill(inImage, "packed", "From an image.")
		w.serve("", "")
		w.patch(
			`skills: [{image: skills, path: ` + inImage + `}, {mount: docs, path: skills}, {mount: wiki, path: a/b}],
			mounts: [{name: wiki, persistentVolumeClaim: {claimName: wiki}},
				{name: docs, configMap: {name: docs, items: [{key: skill, path: skills/mapped/SKILL.md}]}}]`,
		)
		Eventually(w.status).Should(beWaiting(v1.ReasonClaimNotFound, `claim "wiki"`))
		claim := parse[corev1.PersistentVolumeClaim](`{metadata: {name: wiki},
			spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`)
		w.create(&claim)
		putSkill(filepath.Join(lab.Node.VolumeDir(&claim), "a", "b"), "claimed", "From a claim.")
		w.requeueUntil(beWaiting(v1.ReasonConfigMapNotFound, `mount "docs"`))
		w.create(&corev1.ConfigMap{ObjectMeta: named("docs"), Data: map[string]string{"skill": skillText("Mapped.")}})
		pod := w.awaitRevision(2)
		Expect(w.turn(`/call skill {"name": "packed"}` + "\n" + `/call skill {"name": "mapped"}` + "\n" +
			`/call files_read {"path": "mounts/wiki/a/b/claimed/SKILL.md"}`).Text).
			To(MatchRegexp(`(?s)From an image.*Mapped.*From a claim`))
		Expect(pod.Spec.Volumes).To(ContainElement(HaveField("PersistentVolumeClaim",
			Equal(&corev1.PersistentVolumeClaimVolumeSource{ClaimName: "wiki", ReadOnly: true}))))

		w.patch("skills: [{mount: docs, path: other}]")
		Eventually(w.status).Should(beStalled(v1.ReasonSkillsInvalid, "other/NAME/SKILL.md"))
		w.patch("skills: [{image: skills, path: " + filepath.Join(inImage, "missing") + "}]")
		Eventually(w.status).Should(beStalled(v1.ReasonSkillsInvalid, `"skills-0"`, "no folder", "keeps serving"))
		Expect(get[corev1.Pod](checkName).Spec.Volumes).To(HaveEach(HaveField("PersistentVolumeClaim", BeNil())))
		Expect(get[corev1.Pod](podName).UID).To(Equal(pod.UID))
	})

	It("toolContainers adds sidecars with none of the harness's files, without which the agent serves", func() {
		lab.Node.AddImage("node")
		pod := w.serve("", `toolContainers: [{name: js, image: node, resources: {limits: {memory: 1Gi}}}],
			pod: {annotations: {eks.amazonaws.com/skip-containers: proxy}}`)
		tool := pod.Spec.InitContainers[1]
		Expect(tool.RestartPolicy).To(HaveValue(Equal(corev1.ContainerRestartPolicyAlways)))
		Expect(tool.Resources.Limits.Memory().String()).To(Equal("1Gi"))
		var volumes []string
		for _, mount := range tool.VolumeMounts {
			volumes = append(volumes, mount.Name)
		}
		Expect(volumes).To(ConsistOf("bin", "socket-js", "tmp-js", "dir-js"))
		Expect(pod.Annotations).To(HaveKeyWithValue("eks.amazonaws.com/skip-containers", "proxy,copy-self,tool-js"))
		socket := filepath.Join(lab.Node.MountDir(pod, "socket-js"), "socket")
		Eventually(socket).Should(BeAnExistingFile())
		Expect(os.ReadFile(filepath.Join(lab.Node.MountDir(pod, "home"), "config.json"))).
			To(ContainSubstring(`"toolContainers":{"js":"unix:%s"}`, socket))
		Expect(get[corev1.Service](podName).Spec.PublishNotReadyAddresses).To(BeTrue())

		// This is what a kubelet reports while a sidecar is down.
		pod.Status.Conditions = parse[[]corev1.PodCondition](
			`[{type: Ready, status: "False", reason: ContainersNotReady}]`,
		)
		pod.Status.InitContainerStatuses[1] = parse[corev1.ContainerStatus](`{name: tool-js, restartCount: 1,
			state: {waiting: {reason: CrashLoopBackOff}},
			lastState: {terminated: {exitCode: 137, reason: OOMKilled, message: ` + marker + `}}}`)
		pod.ResourceVersion = ""
		Expect(w.Status().Update(bg, pod)).To(Succeed())
		Eventually(w.status).Should(And(beReady(),
			haveCondition(v1.ConditionDegraded, "True", v1.ReasonToolContainerFailed, `"tool-js"`, "out of memory")))

		w.patch("toolContainers: [{name: js, image: missing}]")
		Eventually(w.status).Should(beStalled(v1.ReasonImagePullFailed, `"tool-js"`, `"missing"`, "keeps serving"))
		w.patch(`toolContainers: [{name: js, image: "node:24"}]`)
		w.awaitReplacement(pod)
	})
})
