package status_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/problem"
	"github.com/oharness/oharness-operator/controllers/internal/rollout"
	"github.com/oharness/oharness-operator/controllers/internal/status"
	"github.com/oharness/oharness-operator/harness/report"
)

var _ = Describe("status.logs", func() {
	var facts status.Facts
	logs := func() []v1.LogReference { return status.Of(facts).Logs }
	fault := func(reason string) *rollout.Fault { return &rollout.Fault{Problem: problem.Problem{Reason: reason}} }
	failWantedRevision := func() {
		failure := &rollout.Failure{Fault: *fault(v1.ReasonPodFailed)}
		facts.Rollout.Wanted = 2
		facts.Rollout.Revisions = []rollout.Revision{{Number: 2, Marks: rollout.Marks{Failure: failure}}}
	}

	BeforeEach(func() {
		pod := &status.Pod{Name: "agent-harness", Pod: rollout.Pod{Revision: 1, Ready: true}}
		facts = status.Facts{
			Harness: &v1.Harness{ObjectMeta: metav1.ObjectMeta{Name: "agent"}},
			Pod:     pod,
			Report:  &report.Report{},
			Rollout: rollout.Observed{Wanted: 1, Pod: &pod.Pod},
		}
	})

	It("is empty while nothing is wrong", func() {
		Expect(logs()).To(BeEmpty())
	})

	It("names a pod that has failed, but not one that has no log", func() {
		facts.Pod.Ready = false
		facts.Pod.Fault = fault(v1.ReasonPodFailed)
		Expect(logs()).To(ConsistOf(v1.LogReference{Condition: v1.ConditionReady, PodName: "agent-harness"}))
		facts.Pod.Fault = fault(v1.ReasonImagePullFailed)
		Expect(logs()).To(BeEmpty())
	})

	It("names the pod of a failed check", func() {
		failWantedRevision()
		facts.Check = &status.Pod{Name: "check", Pod: rollout.Pod{Revision: 2, Fault: fault(v1.ReasonPodFailed)}}
		Expect(logs()).To(ConsistOf(v1.LogReference{Condition: v1.ConditionReady, PodName: "check"}))
	})

	It("names the Secret after a rollback, if the log was kept", func() {
		failWantedRevision()
		Expect(logs()).To(BeEmpty())
		facts.KeptLog = 2
		Expect(logs()).To(ConsistOf(v1.LogReference{Condition: v1.ConditionReady, SecretName: "agent-harness-log"}))
	})

	It("names the serving pod for a required plugin and for an optional one, also after a warning", func() {
		facts.Report.Warnings = []report.Warning{{Reason: report.WarningStorageLow}}
		facts.Report.Plugins = []report.Plugin{
			{ID: "a", State: report.StateFailed, Reason: report.ReasonExited, Required: true},
			{ID: "b", State: report.StateFailed, Reason: report.ReasonExited},
		}
		Expect(logs()).To(ConsistOf(
			v1.LogReference{Condition: v1.ConditionReady, PodName: "agent-harness"},
			v1.LogReference{Condition: v1.ConditionDegraded, PodName: "agent-harness"},
		))
	})
})
