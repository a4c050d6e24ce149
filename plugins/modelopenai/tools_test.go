package modelopenai_test

import (
	"context"
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/test/fakemodel"
	. "github.com/oharness/oharness-operator/test/testbed"
)

var _ = DescribeTable("A request offers its own tools, and not those of the one before",
	func(ctx context.Context, change func(*plugin.ModelRequest)) {
		used, fresh := &fakemodel.Server{}, &fakemodel.Server{}
		m := modelAt(Serve(used))
		request := FullRequest()
		Must(m.Call(ctx, request))

		change(&request)
		Must(m.Call(ctx, request))
		Must(modelAt(Serve(fresh)).Call(ctx, request))

		Expect(used.Requests()[1]).NotTo(MatchJSON(used.Requests()[0]))
		Expect(used.Requests()[1]).To(Equal(fresh.Requests()[0]))
	},
	Entry("with another name", func(r *plugin.ModelRequest) { r.Tools[0].Name = "b" }),
	Entry("with another description", func(r *plugin.ModelRequest) { r.Tools[0].Description = "B" }),
	Entry("with another schema", func(r *plugin.ModelRequest) {
		r.Tools[0].InputSchema = json.RawMessage(withProperty(`{"type":"string"}`))
	}),
	Entry("with one more", func(r *plugin.ModelRequest) {
		r.Tools = append(r.Tools, plugin.ToolSpec{Name: "b", InputSchema: r.Tools[0].InputSchema})
	}),
	Entry("with none", func(r *plugin.ModelRequest) { r.Tools = nil }),
)
