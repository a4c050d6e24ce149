package kubectlharness

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/plugin"
)

func TestTurnSummary(t *testing.T) {
	g := NewWithT(t)
	g.Expect(turnSummary(api.Turn{})).To(BeEmpty())
	g.Expect(turnSummary(api.Turn{
		Model: "openai/gpt-5", Usage: plugin.Usage{InputTokens: 900, OutputTokens: 40},
		Timing: api.Timing{TotalMS: 66_480, ModelMS: 6120, ToolMS: 350, WaitingMS: 60_000},
	})).To(Equal("openai/gpt-5, 900 tokens in and 40 out, 1m6.5s (model 6.1s, tools 350ms, waiting 1m0s)"))
}
