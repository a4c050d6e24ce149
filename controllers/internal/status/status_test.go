package status_test

import (
	"encoding/json"
	"regexp"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/rollout"
	"github.com/oharness/oharness-operator/controllers/internal/status"
)

func TestStatus(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Status")
}

var _ = Describe("A pod", func() {
	created := time.Unix(1000, 0)
	var pod *corev1.Pod
	read := func(age time.Duration) *status.Pod {
		return status.OfPod(pod, status.Environment{Now: created.Add(age)})
	}

	BeforeEach(func() {
		pod = &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(created)},
			Spec:       corev1.PodSpec{NodeName: "n"},
			Status: corev1.PodStatus{
				Phase:             corev1.PodRunning,
				ContainerStatuses: []corev1.ContainerStatus{{Name: "sidecar", Ready: true}, {Name: v1.ContainerName}},
			},
		}
	})

	It("has passed its check when the harness has, although a sidecar runs on", func() {
		pod.Spec.RestartPolicy = corev1.RestartPolicyNever
		pod.Status.ContainerStatuses[1].State.Terminated = &corev1.ContainerStateTerminated{}
		Expect(read(time.Hour).Passed).To(BeTrue())
	})

	It("has failed after five minutes unready", func() {
		Expect(read(299 * time.Second).Fault).To(BeNil())
		Expect(read(300 * time.Second).Fault).To(HaveField("Reason", v1.ReasonStartTimeout))
	})

	It("is ready since its container's last start, if that is later than its condition says", func() {
		restarted := metav1.NewTime(created.Add(time.Hour))
		pod.Status.Conditions = []corev1.PodCondition{
			{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: pod.CreationTimestamp},
		}
		pod.Status.ContainerStatuses[1].Ready = true
		Expect(read(0).ReadySince).To(Equal(created))
		pod.Status.ContainerStatuses[1].State.Running = &corev1.ContainerStateRunning{StartedAt: restarted}
		Expect(read(0).ReadySince).To(Equal(restarted.Time))
	})

	It("does not serve on a lost node, and is reported with the remedy when it does not go", func() {
		pod.Status.ContainerStatuses[1].Ready = true
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse}}
		Expect(read(0).Ready).To(BeFalse())
		pod.DeletionTimestamp = &metav1.Time{Time: created}
		Expect(read(time.Minute).Delay).
			To(And(HaveField("Reason", v1.ReasonPodStuck), HaveField("Message", ContainSubstring("out-of-service"))))
	})

	It("is named as the cause when it is a check that does not go", func() {
		pod.DeletionTimestamp = &metav1.Time{Time: created}
		serving := &status.Pod{Pod: rollout.Pod{Revision: 1, Ready: true}}
		facts := status.Facts{
			Harness: &v1.Harness{}, Pod: serving, Check: read(time.Minute),
			Rollout: rollout.Observed{Wanted: 2, Pod: &serving.Pod},
		}
		Expect(status.Of(facts).Conditions).
			To(ContainElement(And(HaveField("Type", v1.ConditionStalled), HaveField("Reason", v1.ReasonPodStuck))))
	})

	It("is not quoted when its termination message is no report", func() {
		pod.Status.ContainerStatuses[1].LastTerminationState.Terminated = &corev1.ContainerStateTerminated{
			ExitCode: 2, Message: "panic: secret",
		}
		Expect(read(0).Fault).
			To(And(HaveField("Reason", v1.ReasonPodFailed), HaveField("Message", Not(ContainSubstring("secret")))))
	})
})

func FuzzParseReport(f *testing.F) {
	f.Add(`{"revision": 1, "plugins": [{"id": "a", "version": "1 x", "state": "failed", "phase": "a b",
		"reason": "<b>"}, {"id": "a/b"}, {"id": "a"}]}`)
	plain := regexp.MustCompile(`^[\w.+{}\[\]":,-]*$`)
	f.Fuzz(func(t *testing.T, text string) {
		if parsed, err := status.ParseReport([]byte(text), 1); err == nil {
			if plugins, _ := json.Marshal(parsed.Plugins); !plain.Match(plugins) {
				t.Errorf("text came through: %s", plugins)
			}
		}
	})
}
