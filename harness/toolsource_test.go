package harness_test

import (
	"context"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/report"
)

var _ = Describe("A tool source", func() {
	var offered atomic.Pointer[plugin.ToolSet]
	source := newPlugin("source", func(r *plugin.Registrar) error { return r.ToolSource(offered.Load) })

	It("names a server that is down, and offers its tools once it is back", func(ctx context.Context) {
		offered.Store(&plugin.ToolSet{UnavailableServers: []string{"tickets"}})
		r := newRig().with(source).withPermissions(config.Permissions{Allow: []string{"tickets__*"}}).start(ctx)
		Expect(r.Report().Warnings).
			To(ConsistOf(report.Warning{Reason: report.WarningServerUnavailable, Name: "tickets"}))
		Expect(r.turn(ctx, "call tickets__list").Text).To(ContainSubstring("there is no tool"))

		offered.Store(&plugin.ToolSet{Tools: []plugin.Tool{echo("tickets__list")}})
		Expect(r.Report().Warnings).To(BeEmpty())
		Expect(r.turn(ctx, "call tickets__list").Text).To(Equal("tickets__list:"))
	})

	It("leaves out a tool that is malformed or whose name is taken", func(ctx context.Context) {
		offered.Store(nil)
		r := newRig().with(source, toolPlugin("later", echo("look", plugin.ReadOnly))).start(ctx)
		offered.Store(&plugin.ToolSet{Tools: []plugin.Tool{echo("look"), echo("no good"), echo("fine")}})
		Expect(r.Report().Warnings).To(ConsistOf(
			report.Warning{Reason: report.WarningToolLeftOut, Name: "look"},
			report.Warning{Reason: report.WarningToolLeftOut, Name: "no good"},
		))
		Expect(r.Context().Tools).To(ContainElements(
			And(HaveField("Name", "look"), HaveField("Plugin", "later")), HaveField("Name", "fine")))
	})

	It("clashes at setup as a registered tool does, in either order", func(ctx context.Context) {
		offered.Store(&plugin.ToolSet{Tools: []plugin.Tool{echo("look")}})
		other := toolPlugin("other", echo("look"))
		Expect(newRig().with(source, other).failToStart(ctx).Report.Plugins).
			To(ContainElement(failedIn("other", report.PhaseSetup, report.ReasonConflict)))
		Expect(newRig().with(other, source).failToStart(ctx).Report.Plugins).
			To(ContainElement(failedIn("source", report.PhaseSetup, report.ReasonConflict)))
	})
})
