package plugins_test

import (
	"context"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/plugin"
)

var _ = Describe("A line over the limit is reported with the limit", func() {
	DescribeTable("from a model", func(ctx context.Context, format wireFormat) {
		p := replaying(format, events(strings.Repeat("a", 33<<20)))
		_, err := p.provider.Stream(ctx, hello, func(plugin.Delta) {})
		Expect(err).To(And(HaveField("Kind", plugin.ModelRejected), MatchError(ContainSubstring("32 MiB"))))
	},
		Entry("chat", chat), Entry("responses", responses), Entry("messages", messages),
	)
})
