package kubectlharness

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
)

var _ = Describe("A run with two open questions", func() {
	It("has neither chosen, unless by its id", func() {
		events := []api.Event{
			{Type: api.EventInteractionOpened, Interaction: &api.Interaction{ID: "ask_1", Tool: "scale"}},
			{Type: api.EventInteractionOpened, Interaction: &api.Interaction{ID: "ask_2", Tool: "drain"}},
		}
		var notes strings.Builder
		a := &app{stderr: &notes}
		Expect(a.chooseQuestion("triage", events, nil)).Error().
			To(MatchError(`run "triage" waits for 2 answers; name one as hrun/triage ID`))
		Expect(notes.String()).To(And(ContainSubstring("ask_1: scale"), ContainSubstring("ask_2: drain")))
		Expect(a.chooseQuestion("triage", events, []string{"ask_2"})).To(HaveField("Tool", "drain"))
	})
})
