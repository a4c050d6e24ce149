package kubectlharness

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"
)

// escapingWriter writes control characters as visible escapes, so that no text from a model, a tool or a pod can move
// the cursor, reorder a line or give a terminal a command.
type escapingWriter struct {
	to io.Writer
}

func (w escapingWriter) Write(text []byte) (int, error) {
	_, err := io.WriteString(w.to, escape(strings.ReplaceAll(string(text), "\r\n", "\n"), func(c rune) bool {
		return unicode.IsControl(c) && c != '\n' && c != '\t' || unicode.Is(unicode.Bidi_Control, c)
	}))
	return len(text), err
}

func escape(text string, unsafe func(rune) bool) string {
	var out strings.Builder
	for _, c := range text {
		if unsafe(c) {
			fmt.Fprintf(&out, `\u%04x`, c)
		} else {
			out.WriteRune(c)
		}
	}
	return out.String()
}

// escapeInvisible also shows what has no width, for text that a person is asked to approve.
func escapeInvisible(text string) string {
	return escape(text, func(c rune) bool { return c != '\n' && !unicode.IsGraphic(c) })
}

// readableJSON undoes the escapes of &, < and > that the API sends, which would obscure a shell command. The value
// stays the same: an escaped backslash is skipped, so that the text after it is not taken for an escape.
func readableJSON(encoded []byte) string {
	return strings.NewReplacer(`\\`, `\\`, `\u0026`, "&", `\u003c`, "<", `\u003e`, ">").Replace(string(encoded))
}

// abbreviate returns the start of a text on one line.
func abbreviate(text string, length int) string {
	line := []rune(strings.Join(strings.Fields(text), " "))
	if len(line) > length {
		return string(line[:length-1]) + "…"
	}
	return string(line)
}

func (a *app) table(rows [][]string) {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		_, _ = fmt.Fprintln(w, strings.Join(row, "\t")) // A builder takes every write.
	}
	_ = w.Flush()
	for line := range strings.Lines(text.String()) {
		a.print("%s\n", strings.TrimRight(line, " \n"))
	}
}
