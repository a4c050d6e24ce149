package module

import (
	"context"
	"encoding/json"
	"log/slog"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/sourcegraph/jsonrpc2"

	"github.com/oharness/oharness-operator/harness/plugin"
)

var _ = Describe("A module", func() {
	It("fails its setup if a tool splits its subjects, which the host would not learn", func(ctx SpecContext) {
		tool := plugin.Func("run", "Run", func(context.Context, struct{}) (string, error) { return "", nil })
		tool.SubjectParts = func(subject string) ([]string, bool) { return []string{subject}, true }
		setup := plugin.Setup(func(r *plugin.Registrar) error { return r.Tool(tool) })
		s := &server{lifetime: ctx}
		s.log = slog.New(slog.DiscardHandler)
		s.setup.Store(&setup)
		_, err := s.lifecycleMethods()[methodSetup](ctx, jsonrpc2.ID{}, json.RawMessage(`{}`))
		Expect(err).To(MatchError(ContainSubstring("SubjectParts")))
	})

	It("tells the host which tools have a subject, so that a rule which needs one gets its warning", func() {
		plain := plugin.Func("plain", "Run", func(context.Context, struct{}) (string, error) { return "", nil })
		withSubject := plain
		withSubject.Subject = func(json.RawMessage) string { return "a" }
		listed := manifestOf(plugin.Contributions{Tools: []plugin.Tool{plain, withSubject}}).Tools
		Expect(listed).To(HaveExactElements(HaveField("HasSubject", false), HaveField("HasSubject", true)))
	})
})
