package status_test

import (
	"encoding/json"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/rollout"
	"github.com/oharness/oharness-operator/controllers/internal/status"
	"github.com/oharness/oharness-operator/harness/report"
)

var _ = Describe("Warnings", func() {
	statusOf := func(reported report.Report) ([]v1.Warning, *metav1.Condition) {
		data, err := json.Marshal(reported)
		Expect(err).NotTo(HaveOccurred())
		parsed, err := status.ParseReport(data, 0)
		Expect(err).NotTo(HaveOccurred())
		pod := &status.Pod{Name: "agent-harness", Pod: rollout.Pod{Ready: true}}
		observed := rollout.Observed{Pod: &pod.Pod}
		found := status.Of(status.Facts{Harness: &v1.Harness{}, Pod: pod, Report: parsed, Rollout: observed})
		return found.Warnings, meta.FindStatusCondition(found.Conditions, v1.ConditionDegraded)
	}

	It("are few, short, printable and not repeated, whatever the pod says", func() {
		var reported report.Report
		for i := range 100 {
			name := fmt.Sprintf("%d\x1b\n\u202e%s", i/2, strings.Repeat("é", 1000))
			reported.Warnings = append(reported.Warnings,
				report.Warning{Reason: report.WarningRuleMatchesNoTool, Name: name})
		}
		warnings, degraded := statusOf(reported)
		Expect(warnings).To(HaveLen(32))
		Expect(warnings[31].Message).To(MatchRegexp(`"31\x{fffd}{3}é{194}…"`))
		Expect(degraded.Message).To(And(ContainSubstring(`"2`), Not(ContainSubstring(`"3`)), HaveSuffix("lists more")))
	})

	It("do not hide an optional plugin that has failed", func() {
		_, degraded := statusOf(report.Report{
			Warnings: []report.Warning{{Reason: report.WarningStorageLow}},
			Plugins:  []report.Plugin{{ID: "mcp", State: report.StateFailed, Reason: report.ReasonSetupFailed}},
		})
		Expect(degraded.Reason).To(Equal(v1.ReasonStorageLow))
		Expect(degraded.Message).To(MatchRegexp(`nearly full.*plugin "mcp".*kubectl logs agent-harness$`))
	})
})
