package notifywebhook

import (
	"strings"
	"unicode"

	"github.com/oharness/oharness-operator/internal/lazy"
)

const zeroWidthSpace = "\u200b"

// trigger is a character with which a mention, an address or a Markdown link goes on. Slack makes links of addresses
// even in code, and other services take "@channel" as it stands.
var trigger = lazy.Regexp(`[@.:\]]+[^\s@.:\]]`)

func codeSpan(text string) string {
	return "`" + inert(strings.Join(strings.Fields(shorten(text, maxLabel)), " ")) + "`"
}

func codeBlock(text string) string { return "```\n" + inert(text) + "\n```" }

// inert returns text that cannot leave its quotes, mention anybody or become a link.
func inert(text string) string {
	text = strings.Map(func(c rune) rune {
		if c != '\n' && c != '\t' && !unicode.IsGraphic(c) {
			return -1
		}
		return c
	}, text)
	text = trigger().ReplaceAllStringFunc(text, func(match string) string {
		return strings.Join(strings.Split(match, ""), zeroWidthSpace)
	})
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "`", "'").Replace(text)
}

// shorten returns a text of at most that many characters.
func shorten(text string, length int) string {
	kept := make([]rune, 0, min(len(text), length))
	for _, c := range text {
		if len(kept) == length {
			return string(kept[:length-1]) + "…"
		}
		kept = append(kept, c)
	}
	return text
}
