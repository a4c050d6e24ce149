package search

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A snippet has about so many characters before the first word that was found, and so many from there on.
const (
	snippetBefore = 24
	snippetAfter  = 136
)

// snippet returns one line from around the first word of a text that has one of the terms.
func snippet(text string, terms []term) string {
	text = norm.NFC.String(text)
	found := firstMatch(text, terms)
	start, end := found, found
	for range snippetBefore {
		_, size := utf8.DecodeLastRuneInString(text[:start])
		start -= size
	}
	for range snippetAfter {
		_, size := utf8.DecodeRuneInString(text[end:])
		end += size
	}
	if space := strings.IndexFunc(text[start:found], unicode.IsSpace); start > 0 && space >= 0 {
		start += space
	}
	line := strings.Join(strings.Fields(text[start:end]), " ")
	if start > 0 {
		line = "…" + line
	}
	if end < len(text) {
		line += "…"
	}
	return line
}

func firstMatch(text string, terms []term) (offset int) {
	for w := range words(text) {
		for t := range w.terms {
			if slices.Contains(terms, t) {
				return w.start
			}
		}
	}
	return 0
}
