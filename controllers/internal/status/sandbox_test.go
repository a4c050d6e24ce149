package status_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/status"
)

func sandboxExited(exit string) string {
	return `{containerStatuses: [{name: sandbox, state: {waiting: {reason: CrashLoopBackOff}},
		lastState: {terminated: {exitCode: 1, ` + exit + `}}}]}`
}

var _ = DescribeTable("SandboxReady names the cause, and quotes no container", func(podStatus, reason, words string) {
	now := time.Now()
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(now)}}
	Expect(yaml.UnmarshalStrict([]byte(podStatus), &pod.Status)).To(Succeed())
	harness := &v1.Harness{Spec: v1.HarnessSpec{Sandbox: &v1.Sandbox{Image: "python"}}}
	found := status.Of(status.Facts{Harness: harness, Sandbox: status.Sandbox{Pod: pod}, Now: now})
	Expect(meta.FindStatusCondition(found.Conditions, v1.ConditionSandboxReady)).To(And(
		HaveField("Reason", reason),
		HaveField("Message", And(ContainSubstring(words), Not(ContainSubstring("planted"))))))
},
	Entry("no shell", sandboxExited(`message: "planted image has no shell"`), v1.ReasonNoShell, "has sh"),
	Entry("a shell for another processor", sandboxExited(`message: "planted: exec format error"`),
		v1.ReasonWrongArchitecture, "processor"),
	Entry("an image for other platforms", `{containerStatuses: [{name: sandbox,
		state: {waiting: {reason: ErrImagePull, message: "planted: no match for platform in manifest"}}}]}`,
		v1.ReasonWrongArchitecture, "processor"),
	Entry("a volume that cannot be written", sandboxExited(`message: "planted cannot be written"`),
		v1.ReasonStorageFailed, "fsGroup"),
	Entry("no memory", sandboxExited(`reason: OOMKilled`), v1.ReasonOutOfMemory, "spec.sandbox.resources"),
	Entry("any other exit", sandboxExited(`message: planted`), v1.ReasonPodFailed, "code 1"),
	Entry("a full disk", `{phase: Failed, reason: Evicted, message: "Pod ephemeral local storage planted"}`,
		v1.ReasonEvicted, "disk was full"),
	Entry("an old harness image", `{initContainerStatuses: [{name: copy-self,
		state: {terminated: {exitCode: 2, message: "unknown command planted"}}}]}`, v1.ReasonCopyFailed, "too old"),
	Entry("a restart that is over", `{conditions: [{type: Ready, status: "True"}], containerStatuses: [
		{name: sandbox, ready: true, lastState: {terminated: {exitCode: 137, reason: OOMKilled}}}]}`,
		v1.ReasonServing, "ran out of memory"),
)
