package gate

import (
	"bytes"
	"encoding/json"
	"strings"
)

// Arguments returns the strings of a call's input, at any depth. The strings of a list also count as one line, since
// that is how a command and its arguments are often given. The input is read as tokens, so that a key which is repeated
// hides no value, whichever of them the tool takes.
func Arguments(input json.RawMessage) []string { return readArguments(input).found }

// RepeatsKey reports whether an object in a call's input has a key twice. Parsers differ on which value then counts.
func RepeatsKey(input json.RawMessage) bool { return readArguments(input).repeatsKey }

func readArguments(input json.RawMessage) argumentReader {
	reader := argumentReader{tokens: json.NewDecoder(bytes.NewReader(input))}
	reader.tokens.UseNumber()
	reader.readValue()
	return reader
}

type argumentReader struct {
	tokens     *json.Decoder
	found      []string
	repeatsKey bool
	failed     bool
}

// readValue returns the value if it is a string.
func (r *argumentReader) readValue() (text string, isText bool) {
	token := r.next()
	switch token {
	case json.Delim('{'):
		r.readObject()
	case json.Delim('['):
		r.readList()
	default:
		text, isText = token.(string)
	}
	if isText {
		r.found = append(r.found, text)
	}
	return text, isText
}

func (r *argumentReader) readObject() {
	seen := map[json.Token]bool{}
	for r.more() {
		key := r.next()
		r.repeatsKey = r.repeatsKey || seen[key]
		seen[key] = true
		r.readValue()
	}
	r.next()
}

func (r *argumentReader) readList() {
	var words []string
	for r.more() {
		word, isText := r.readValue()
		if isText {
			words = append(words, word)
		}
	}
	r.next()
	if len(words) > 1 {
		r.found = append(r.found, strings.Join(words, " "))
	}
}

func (r *argumentReader) more() bool { return !r.failed && r.tokens.More() }

func (r *argumentReader) next() json.Token {
	token, err := r.tokens.Token()
	r.failed = r.failed || err != nil
	return token
}
