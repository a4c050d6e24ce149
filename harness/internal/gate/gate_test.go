package gate_test

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/internal/gate"
)

func TestGate(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Gate")
}

func decide(permissions config.Permissions, call gate.Call) gate.Decision {
	GinkgoHelper()
	g, err := gate.New(permissions)
	Expect(err).NotTo(HaveOccurred())
	return g.Decide(call)
}

var _ = Describe("The gate", func() {
	DescribeTable("lets deny beat ask beat allow, and then the mode decide", func(
		mode config.Mode, lists string, harmless, other gate.Verdict,
	) {
		permissions := config.Permissions{Mode: mode}
		byName := map[string]*[]string{"allow": &permissions.Allow, "ask": &permissions.Ask, "deny": &permissions.Deny}
		for name, list := range byName {
			if strings.Contains(lists, name) {
				*list = []string{"t"}
			}
		}
		Expect(decide(permissions, gate.Call{Tool: "t", Harmless: true}).Verdict).To(Equal(harmless))
		Expect(decide(permissions, gate.Call{Tool: "t"}).Verdict).To(Equal(other))
		Expect(decide(permissions, gate.Call{Tool: "t", PlanMode: true}).Verdict).To(Equal(gate.Deny))
	},
		Entry(nil, config.Mode(""), "", gate.Allow, gate.Ask),
		Entry(nil, config.ModeDefault, "allow", gate.Allow, gate.Allow),
		Entry(nil, config.ModeDefault, "allow ask", gate.Ask, gate.Ask),
		Entry(nil, config.ModeDefault, "allow ask deny", gate.Deny, gate.Deny),
		Entry(nil, config.ModeAuto, "", gate.Allow, gate.Allow),
		Entry(nil, config.ModeAuto, "allow ask", gate.Ask, gate.Ask),
		Entry(nil, config.ModeAuto, "allow deny", gate.Deny, gate.Deny),
		Entry(nil, config.ModePlan, "", gate.Allow, gate.Deny),
		Entry(nil, config.ModePlan, "allow", gate.Allow, gate.Deny),
		Entry(nil, config.ModePlan, "ask", gate.Ask, gate.Deny),
		Entry(nil, config.ModePlan, "deny", gate.Deny, gate.Deny),
	)

	DescribeTable("matches rules", func(rule, tool, subject string, matches bool) {
		decision := decide(config.Permissions{Deny: []string{rule}}, gate.Call{Tool: tool, Subject: subject})
		denied := decision == gate.Decision{Verdict: gate.Deny, Rule: rule}
		Expect(denied).To(Equal(matches))
	},
		Entry(nil, "send", "send", "anything", true),
		Entry(nil, "send", "send_all", "", false),
		Entry(nil, "crm__*", "crm__send", "", true),
		Entry(nil, "run(gmail/*SEND*)", "run", "gmail/GMAIL_SEND_EMAIL", true),
		Entry(nil, "run(gmail/*SEND*)", "run", "gmail/gmail_send_email", false),
		Entry(nil, "run(a/*)", "run", "a/b/c\nd", true),
		Entry(nil, "run(a/*)", "run", "x/a/b", false),
		Entry(nil, "run(a)", "run", "a\n", false),
		Entry(nil, "run(*)", "run", "", true),
		Entry(nil, "run(a.?[b])", "run", "a.?[b]", true),
		Entry(nil, "run(a.c)", "run", "abc", false),
		Entry(nil, "run(f(x))", "run", "f(x)", true),
	)

	DescribeTable("refuses a rule that does not parse", func(rule string) {
		Expect(gate.New(config.Permissions{Ask: []string{"fine", rule}})).Error().
			To(MatchError(ContainSubstring("permissions.ask[1]")))
	},
		Entry(nil, ""), Entry(nil, "a("), Entry(nil, "a()"), Entry(nil, "(a)"), Entry(nil, "a (b)"),
		Entry(nil, "a(b)c"), Entry(nil, "a.b"),
	)
})

// FuzzRule checks that a rule which is written out from a call denies that call, if it parses.
func FuzzRule(f *testing.F) {
	f.Add("files_write", `a(b)\E.*[`)
	f.Add("*", "\xff)")
	f.Fuzz(func(t *testing.T, tool, subject string) {
		g, err := gate.New(config.Permissions{Mode: config.ModeAuto, Deny: []string{tool + "(" + subject + ")"}})
		if err != nil || strings.Contains(tool, "(") {
			return
		}
		if g.Decide(gate.Call{Tool: tool, Subject: subject}).Verdict != gate.Deny {
			t.Errorf("%q(%q) does not deny its own call", tool, subject)
		}
	})
}

// FuzzGlob compares the matching of subjects with package regexp.
func FuzzGlob(f *testing.F) {
	f.Add("a*a", "a")
	f.Add("*ab*b*", "x\nab/b")
	f.Add("a**b*ab", "abab")
	f.Fuzz(func(t *testing.T, pattern, subject string) {
		g, err := gate.New(config.Permissions{Mode: config.ModeAuto, Deny: []string{"tool(" + pattern + ")"}})
		if err != nil || !utf8.ValidString(pattern) || !utf8.ValidString(subject) {
			return
		}
		expression := strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, `.*`)
		wanted := regexp.MustCompile(`(?s)^` + expression + `$`).MatchString(subject)
		if denied := g.Decide(gate.Call{Tool: "tool", Subject: subject}).Verdict == gate.Deny; denied != wanted {
			t.Errorf("%q against %q gives %t", pattern, subject, denied)
		}
	})
}
