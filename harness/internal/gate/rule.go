package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/oharness/oharness-operator/internal/lazy"
)

var rulePattern = lazy.Regexp(`^([A-Za-z0-9_*-]{1,64})(?:\((.+)\))?$`)

type rule struct {
	text          string
	tool, subject glob
	hasGlob       bool
}

func parseRules(list string, texts []string) ([]rule, error) {
	rules := make([]rule, len(texts))
	for i, text := range texts {
		parsed, ok := parseRule(text)
		if !ok {
			return nil, fmt.Errorf(`permissions.%s[%d] is %q; a rule is "tool" or "tool(glob)"`, list, i, text)
		}
		rules[i] = parsed
	}
	return rules, nil
}

func parseRule(text string) (rule, bool) {
	parts := rulePattern().FindStringSubmatch(text)
	if parts == nil {
		return rule{}, false
	}
	tool := parts[1]
	subject := cmp.Or(parts[2], "*")
	return rule{
		text: text, tool: strings.Split(tool, "*"), subject: strings.Split(subject, "*"), hasGlob: parts[2] != "",
	}, true
}

// glob is a pattern split at its stars, which are its only special characters. A star matches slashes and line
// breaks too, so that neither takes a subject out of a deny rule.
type glob []string

// matches reads the text once, however many stars there are.
func (g glob) matches(text string) bool {
	text, ok := strings.CutPrefix(text, g[0])
	if len(g) == 1 {
		return ok && text == ""
	}
	for i := 1; ok && i < len(g)-1; i++ {
		_, text, ok = strings.Cut(text, g[i])
	}
	return ok && strings.HasSuffix(text, g[len(g)-1])
}

func (r rule) matches(call Call) bool {
	if !r.tool.matches(call.Tool) {
		return false
	}
	if call.Parts != nil && slices.ContainsFunc(call.Parts.Texts, r.subject.matches) {
		return true
	}
	return r.subject.matches(call.Subject) || slices.ContainsFunc(call.Arguments, r.subject.matches)
}

func firstMatch(rules []rule, call Call) (text string, ok bool) {
	for _, r := range rules {
		if r.matches(call) {
			return r.text, true
		}
	}
	return "", false
}
