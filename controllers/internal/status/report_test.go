package status

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/harness/report"
)

var _ = It("names each cause of a start that failed on the volume, since the report does not say which it was", func() {
	found := faultIn(&report.Report{Failure: report.FailureStorage}, nil)
	Expect(found.Reason).To(Equal(v1.ReasonStorageFailed))
	Expect(found.Message).To(MatchRegexp("writable.*space.*damage"))
})
