package files

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/oharness/oharness-operator/internal/document"
)

// maxOutput is below the size at which the engine would cut a result.
const maxOutput = 48 << 10

func (t *tools) text(given string) (string, error) {
	data, err := t.load(given)
	if err != nil {
		return "", err
	}
	if err := document.CheckText(canonical(given), data); err != nil {
		return "", err
	}
	text := string(document.Text(data))
	if !utf8.ValidString(text) {
		return "", fmt.Errorf("%s is not UTF-8 text", canonical(given))
	}
	return strings.ReplaceAll(text, "\r\n", "\n"), nil
}

type readInput struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitempty" jsonschema:"The first line to return, counted from 1"`
	Limit  int    `json:"limit,omitempty"  jsonschema:"How many lines to return"`
}

func (in readInput) Subject() string { return canonical(in.Path) }

func (t *tools) read(_ context.Context, in readInput) (string, error) {
	text, err := t.text(in.Path)
	var out strings.Builder
	number := 0
	first := max(in.Offset, 1)
	for line := range strings.Lines(text) {
		number++
		if number < first {
			continue
		}
		pastLimit := in.Limit > 0 && number-first >= in.Limit
		outputFull := out.Len() > 0 && out.Len()+len(line) > maxOutput
		if pastLimit || outputFull {
			fmt.Fprintf(&out, "[more follows from offset %d]", number)
			break
		}
		out.WriteString(line)
	}
	if err == nil && first > max(number, 1) {
		err = fmt.Errorf("%s has only %d lines", canonical(in.Path), number)
	}
	return out.String(), err
}
