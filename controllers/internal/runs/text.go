package runs

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/oharness/oharness-operator/harness/api"
)

const (
	maxText = 16 << 10
	cutNote = "\n[Cut at 16 KiB. The session has the whole answer.]"
	// maxQuote keeps a message within the 1 KiB of an event.
	maxQuote = 700

	maxOutput      = 128 << 10
	maxOutputDepth = 64
)

// statusText returns an answer in a form that kubectl can print as it is.
func statusText(text string) string {
	return escapeAndCut(strings.ReplaceAll(text, "\r\n", "\n"), maxText, cutNote, func(c rune) bool {
		return unicode.IsControl(c) && c != '\n' && c != '\t' || unicode.Is(unicode.Bidi_Control, c)
	})
}

// oneLine returns words of an agent or a model for use in a message.
func oneLine(text string) string {
	return escapeAndCut(text, maxQuote, "…", func(c rune) bool { return !unicode.IsGraphic(c) })
}

func describeError(failure *api.Error) string {
	return oneLine(string(failure.Code) + ": " + failure.Message)
}

// escapeAndCut returns at most limit bytes, which end in the note if the text is not whole.
func escapeAndCut(text string, limit int, note string, unsafe func(rune) bool) string {
	var out strings.Builder
	cut := 0
	for _, c := range text {
		if unsafe(c) {
			fmt.Fprintf(&out, `\u%04x`, c)
		} else {
			out.WriteRune(c)
		}
		if out.Len() > limit {
			return out.String()[:cut] + note
		}
		if out.Len() <= limit-len(note) {
			cut = out.Len()
		}
	}
	return out.String()
}

// statusOutput returns nil for an output that the API server could not store, or its clients not read.
func statusOutput(output api.JSON) *runtime.RawExtension {
	encoded, err := json.Marshal(output)
	if err != nil || len(encoded) > maxOutput {
		return nil
	}
	tokens := json.NewDecoder(bytes.NewReader(encoded))
	for depth := 0; depth <= maxOutputDepth; {
		token, err := tokens.Token()
		switch {
		case errors.Is(err, io.EOF):
			return &runtime.RawExtension{Raw: encoded}
		case err != nil: // A number is out of range.
			return nil
		case token == json.Delim('{') || token == json.Delim('['):
			depth++
		case token == json.Delim('}') || token == json.Delim(']'):
			depth--
		}
	}
	return nil
}
