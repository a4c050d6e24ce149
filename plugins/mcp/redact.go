package mcp

import (
	"cmp"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/oharness/oharness-operator/internal/child"
	"github.com/oharness/oharness-operator/internal/lazy"
)

const (
	mask = "[redacted]"
	// minSecret is the length below which a secret cannot be told from other text.
	minSecret = 4
	// minDistinct is the length from which a secret is masked even within a word.
	minDistinct = 8
)

// newRedactor returns a function that masks the secrets in a text, also where JSON or a URL has escaped them.
func newRedactor(secrets []string) func(string) string {
	var forms []string
	for _, secret := range secrets {
		if len(secret) >= minSecret {
			forms = append(forms, secret, url.QueryEscape(secret))
			htmlSafe, _ := json.Marshal(secret) // A string always encodes.
			for _, quoted := range []string{string(htmlSafe), encodeJSON(secret)} {
				forms = append(forms, quoted[1:len(quoted)-1])
			}
		}
	}
	// The longest comes first, or a secret that begins with another would be masked in part.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	var pairs, short []string
	for _, form := range slices.Compact(forms) {
		if len(form) < minDistinct && wholeWord().MatchString(form) {
			short = append(short, form)
		} else {
			pairs = append(pairs, form, mask)
		}
	}
	maskLong := strings.NewReplacer(pairs...).Replace
	if short == nil {
		return maskLong
	}
	shortWords := regexp.MustCompile(`\b(?:` + strings.Join(short, "|") + `)\b`)
	return func(text string) string { return shortWords.ReplaceAllLiteralString(maskLong(text), mask) }
}

var wholeWord = lazy.Regexp(`^\w+$`)

// loggable leaves out a line that was cut, since it could end in part of a secret, which would not be masked.
func (s *server) loggable(line string) string {
	if strings.HasSuffix(line, child.CutMark) {
		return "[a long line is left out]"
	}
	return s.redact(line)
}
