// Package gate decides whether a tool call may run. It is pure: asking a person is the caller's job.
package gate

import (
	"fmt"
	"slices"

	"github.com/oharness/oharness-operator/harness/config"
)

// Verdict is the gate's answer.
type Verdict string

// The verdicts.
const (
	Allow Verdict = "allow"
	Ask   Verdict = "ask"
	Deny  Verdict = "deny"
)

// Call is what the gate knows of a tool call.
type Call struct {
	Tool string
	// Subject is what the call acts on, such as a path or a command. A rule's glob is matched against it.
	Subject string
	// Parts is nil unless the tool splits its subjects.
	Parts *Parts
	// Arguments stand in for the subject of a tool that has none. A deny or ask rule holds if any of them matches. An
	// allow rule never looks at them, since one harmless argument says nothing of the others.
	Arguments []string
	// Harmless is true for a read-only or session-local tool.
	Harmless bool
	// PlanMode is true when the session chose plan mode.
	PlanMode bool
}

// Parts are the things that one subject does. A deny or ask rule holds if it matches any of them, or the subject.
type Parts struct {
	Texts []string
	// Complete is true if the call does nothing else. Otherwise no glob allows it.
	Complete bool
}

// Decision is a verdict with the rule that gave it.
type Decision struct {
	Verdict Verdict
	// Rule is empty when the mode decided.
	Rule string
}

// Gate holds parsed permissions.
type Gate struct {
	mode             config.Mode
	allow, ask, deny []rule
}

// New parses permissions.
func New(permissions config.Permissions) (*Gate, error) {
	g := &Gate{mode: permissions.Mode}
	switch g.mode {
	case "":
		g.mode = config.ModeDefault
	case config.ModeDefault, config.ModeAuto, config.ModePlan:
	default:
		return nil, fmt.Errorf("permissions.mode is %q; it must be default, auto or plan", g.mode)
	}
	var err error
	g.allow, err = parseRules("allow", permissions.Allow)
	if err != nil {
		return nil, err
	}
	g.ask, err = parseRules("ask", permissions.Ask)
	if err != nil {
		return nil, err
	}
	g.deny, err = parseRules("deny", permissions.Deny)
	if err != nil {
		return nil, err
	}
	return g, nil
}

// Mode returns the configured mode.
func (g *Gate) Mode() config.Mode { return g.mode }

// HasDenyOrAskRules reports whether there is a deny or ask rule.
func (g *Gate) HasDenyOrAskRules() bool { return len(g.deny)+len(g.ask) > 0 }

// MustAvoid reports whether a permitted call must avoid what the other call would do. It must if a rule denies the
// other call, or if an ask rule matches the other call and not the permitted one, which nobody was then asked about.
func (g *Gate) MustAvoid(permitted, other Call) bool {
	_, denied := firstMatch(g.deny, other)
	return denied || slices.ContainsFunc(g.ask, func(r rule) bool { return r.matches(other) && !r.matches(permitted) })
}

// Decide judges one call.
func (g *Gate) Decide(call Call) Decision {
	if text, ok := firstMatch(g.deny, call); ok {
		return Decision{Deny, text}
	}
	if (call.PlanMode || g.mode == config.ModePlan) && !call.Harmless {
		return Decision{Verdict: Deny}
	}
	if text, ok := firstMatch(g.ask, call); ok {
		return Decision{Ask, text}
	}
	if text, ok := g.allowingRule(call); ok {
		return Decision{Allow, text}
	}
	if call.Harmless || g.mode == config.ModeAuto {
		return Decision{Verdict: Allow}
	}
	return Decision{Verdict: Ask}
}

// Usual judges a call of a tool that no rule with a glob matches, and reports whether such a rule may judge others
// differently.
func (g *Gate) Usual(tool string, harmless bool) (usual Decision, exceptions bool) {
	usual = g.Decide(Call{Tool: tool, Harmless: harmless}) // Only a glob of stars matches the empty subject.
	var overriding []rule
	switch usual.Verdict {
	case Allow:
		overriding = slices.Concat(g.deny, g.ask)
	case Ask:
		overriding = g.deny
		if usual.Rule == "" {
			overriding = slices.Concat(g.deny, g.allow)
		}
	case Deny:
	}
	return usual, slices.ContainsFunc(overriding, func(r rule) bool { return r.tool.matches(tool) })
}

// allowingRule returns the rule that allows a call. Of rules that each allow a part, it returns that of the first.
func (g *Gate) allowingRule(call Call) (text string, ok bool) {
	if call.Parts == nil {
		return firstMatch(g.allow, Call{Tool: call.Tool, Subject: call.Subject})
	}
	for _, r := range g.allow {
		if !r.hasGlob && r.tool.matches(call.Tool) {
			return r.text, true
		}
	}
	if !call.Parts.Complete {
		return "", false
	}
	for _, part := range slices.Backward(call.Parts.Texts) {
		text, ok = firstMatch(g.allow, Call{Tool: call.Tool, Subject: part})
		if !ok {
			break
		}
	}
	return text, ok
}
