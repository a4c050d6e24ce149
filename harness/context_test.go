package harness_test

import (
	"context"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin"
)

var _ = Describe("The page Context", func() {
	It("is given the very prompt that the model gets", func(ctx context.Context) {
		r := newRig()
		r.options.Settings.Instructions = "Be brief."
		r.options.Settings.Permissions.Mode = config.ModePlan
		r.with(newPlugin("all", func(reg *plugin.Registrar) error { return registerAll(reg, &syncList[string]{}) })).
			start(ctx)
		r.turn(ctx, "Hello")
		parts := decode[api.List[struct{ Source, Text string }]](serve(r).get(ctx, "/web/prompt"), http.StatusOK).Items
		var sources, texts []string
		for _, part := range parts {
			sources = append(sources, part.Source)
			texts = append(texts, part.Text)
		}
		Expect(sources).To(Equal([]string{"settings", "skills", "plugin", "plan", "date"}))
		withoutDate := strings.Join(texts[:len(texts)-1], "\n\n")
		Expect(r.requests.last().System).To(HavePrefix(withoutDate + "\n\nToday is"))
	})

	It("is told how the gate treats each tool", func(ctx context.Context) {
		r := newRig()
		r.options.Settings.Permissions = config.Permissions{
			Deny: []string{"banned*", "read(secret*)"}, Allow: []string{"write(tmp/*)"},
		}
		r.withTools(echo("banned"), echo("read", plugin.ReadOnly), echo("write"), echo("send")).start(ctx)
		treated := func(name, permission, rule string, exceptions bool) OmegaMatcher {
			return And(HaveField("Name", name), HaveField("Permission", permission), HaveField("Rule", rule),
				HaveField("Exceptions", exceptions))
		}
		Expect(r.Context().Tools).To(ContainElements(treated("banned", "deny", "banned*", false),
			treated("read", "allow", "", true), treated("write", "ask", "", true), treated("send", "ask", "", false)))
	})
})
