package report_test

import (
	"encoding/json"
	"fmt"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/report"
)

func TestReport(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Report")
}

var _ = Describe("A termination message", func() {
	It("is valid JSON within 2 KiB, with the failure that stopped the harness first", func() {
		full := report.Report{Version: report.Version, Revision: 7, Failure: report.FailurePlugin}
		for i := range 34 {
			id := fmt.Sprintf("%063d", i)
			full.Plugins = append(full.Plugins, report.Plugin{ID: id, Required: i != 20, State: report.StateStopped})
		}
		full.Plugins[20].State = report.StateFailed
		full.Plugins[33].State = report.StateFailed

		message := full.TerminationMessage()

		var read report.Report
		Expect(len(message)).To(BeNumerically("<=", 2048))
		Expect(json.Unmarshal(message, &read)).To(Succeed())
		Expect(read.Plugins[:3]).To(Equal([]report.Plugin{full.Plugins[33], full.Plugins[20], full.Plugins[0]}))
		Expect(len(read.Plugins) + read.Omitted).To(Equal(34))
		Expect(read.Revision).To(BeEquivalentTo(7))
	})
})
