package gate

import (
	"fmt"
	"regexp"
	"strings"
)

var ruleForm = regexp.MustCompile(`^([A-Za-z0-9_*-]{1,64})(?:\((.+)\))?$`)

type rule struct {
	text    string
	tool    *regexp.Regexp
	subject *regexp.Regexp // nil matches every subject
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
	parsed := rule{text: text}
	var err error
	if parsed.tool, err = glob(parts[1]); err == nil && parts[2] != "" {
		parsed.subject, err = glob(parts[2])
	}
	return parsed, err == nil
}

// glob compiles a pattern in which only "*" is special. It matches slashes and line breaks too, so that neither takes
// a subject out of a deny rule.
func glob(pattern string) (*regexp.Regexp, error) {
	return regexp.Compile(`(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, `.*`) + `$`)
}

func firstMatch(rules []rule, call Call) (text string, ok bool) {
	for _, r := range rules {
		if r.tool.MatchString(call.Tool) && (r.subject == nil || r.subject.MatchString(call.Subject)) {
			return r.text, true
		}
	}
	return "", false
}
