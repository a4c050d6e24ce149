package kubectlharness

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = DescribeTable("/plan refuses, and does not take for off,", func(ctx context.Context, line string) {
	Expect(new(chat).handleLine(ctx, line)).To(MatchError(ContainSubstring(`takes "on", "off" or nothing`)))
},
	Entry("a mistyped word", "/plan onn"),
	Entry("a prompt", "/plan the migration"))
