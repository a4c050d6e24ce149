package search

import (
	"hash/fnv"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxPrefix is the length, in characters, of the longest beginning by which a word is found.
const maxPrefix = 16

// term is a hash of 40 bits. It stands for a word or the beginning of one, and is all that the index holds of a text.
type term uint64

// word is a run of letters and digits. In a script that has no spaces, it is one character.
type word struct {
	// folded has no case and no accents.
	folded string
	// start is its offset in the text.
	start int
	// pair, in a script that has no spaces, is the character with the next, if one follows.
	pair string
}

// words splits a text that is in normal form C.
func words(text string) iter.Seq[word] {
	return func(yield func(word) bool) {
		for at := 0; at < len(text); {
			w, size := wordAt(text[at:])
			w.start = at
			if w.folded != "" && !yield(w) {
				return
			}
			at += size
		}
	}
}

// wordAt returns the word with which a text begins, and its size there. What is no word gives an empty one.
func wordAt(text string) (w word, size int) {
	first, size := utf8.DecodeRuneInString(text)
	if !isInWord(first) {
		return word{}, size
	}
	if isUnspaced(first) {
		w.folded = text[:size]
		if next, nextSize := utf8.DecodeRuneInString(text[size:]); isInWord(next) && isUnspaced(next) {
			w.pair = text[:size+nextSize]
		}
		return w, size
	}
	size = strings.IndexFunc(text, func(r rune) bool { return !isInWord(r) || isUnspaced(r) })
	if size < 0 {
		size = len(text)
	}
	return word{folded: fold(text[:size])}, size
}

func isInWord(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsNumber(r) || r >= utf8.RuneSelf && unicode.IsMark(r)
}

func isUnspaced(r rune) bool {
	const firstThai, longVowel = '\u0e00', 'ー'
	return r >= firstThai && (r == longVowel || unicode.In(r,
		unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

func fold(text string) string {
	folded := strings.Map(foldRune, norm.NFKD.String(text))
	return strings.ReplaceAll(folded, "ß", "ss")
}

// foldRune returns -1 for an accent. In other scripts than these, a mark is a letter's vowel, and stays.
func foldRune(r rune) rune {
	const firstAccent, lastAccent = '\u0300', '\u036f'
	isPoint := r > lastAccent && unicode.Is(unicode.Mn, r) &&
		unicode.In(r, unicode.Inherited, unicode.Hebrew, unicode.Arabic)
	if isPoint || r >= firstAccent && r <= lastAccent {
		return -1
	}
	switch lower := unicode.ToLower(unicode.ToUpper(r)); lower {
	case 'ø':
		return 'o'
	case 'ł':
		return 'l'
	case 'đ':
		return 'd'
	default:
		return lower
	}
}

// terms yields all by which the word is found.
func (w word) terms(yield func(term) bool) {
	length := 0
	for end := range w.folded {
		if length > maxPrefix {
			break
		}
		if end > 0 && !yield(termOf(w.folded[:end])) {
			return
		}
		length++
	}
	if yield(termOf(w.folded)) && w.pair != "" {
		yield(termOf(w.pair))
	}
}

// queryTerms returns what a session must have to match a query. No character has a meaning of its own.
func queryTerms(query string) (terms []term) {
	endsPair := false
	for w := range words(norm.NFC.String(query)) {
		switch {
		case w.pair != "":
			terms = append(terms, termOf(w.pair))
		case !endsPair:
			terms = append(terms, termOf(w.folded))
		}
		endsPair = w.pair != ""
	}
	return terms
}

// termOf is a part of the index's format.
func termOf(text string) term {
	const goldenRatio = 0x9e3779b97f4a7c15 // It carries the last bytes into the bits that are kept.
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(text)) // A hash never fails.
	return term(hash.Sum64() * goldenRatio >> (64 - 8*termBytes))
}
