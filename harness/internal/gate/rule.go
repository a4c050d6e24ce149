package gate

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var ruleForm = regexp.MustCompile(`^([A-Za-z0-9_*-]{1,64})(?:\((.+)\))?$`)

type rule struct {
	text          string
	tool, subject glob
}

func parseRules(list string, texts []string) ([]rule, error) {
	rules := make([]rule, len(texts))
	for i, text := range texts {
		var ok bool
		if rules[i], ok = parseRule(text); !ok {
			return nil, fmt.Errorf(`permissions.%s[%d] is %q; a rule is "tool" or "tool(glob)"`, list, i, text)
		}
	}
	return rules, nil
}

func parseRule(text string) (rule, bool) {
	parts := ruleForm.FindStringSubmatch(text)
	if parts == nil {
		return rule{}, false
	}
	return rule{text, strings.Split(parts[1], "*"), strings.Split(cmp.Or(parts[2], "*"), "*")}, true
}

// glob is what stands between the stars of a pattern, in which nothing else is special. A star matches slashes and line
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
	return r.tool.matches(call.Tool) &&
		(r.subject.matches(call.Subject) || slices.ContainsFunc(call.Arguments, r.subject.matches))
}

func firstMatch(rules []rule, call Call) (text string, ok bool) {
	for _, r := range rules {
		if r.matches(call) {
			return r.text, true
		}
	}
	return "", false
}
