package filetools

import (
	"context"
	"fmt"
	"strings"

	"github.com/oharness/oharness-operator/internal/filetree"
)

type readInput struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitempty" jsonschema:"The first line to return, counted from 1"`
	Limit  int    `json:"limit,omitempty"  jsonschema:"How many lines to return"`
}

func (in readInput) target() string { return in.Path }

func (t *tools) read(ctx context.Context, in readInput) (string, error) {
	file := t.canonical(in.Path)
	data, err := t.load(ctx, file)
	if err != nil {
		return "", err
	}
	text, err := filetree.Text(file, data)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	number := 0
	first := max(in.Offset, 1)
	for line := range strings.Lines(text) {
		number++
		if number < first {
			continue
		}
		pastLimit := in.Limit > 0 && number-first >= in.Limit
		outputFull := out.Len() > 0 && out.Len()+len(line) > filetree.MaxOutput
		if pastLimit || outputFull {
			fmt.Fprintf(&out, "[more follows from offset %d]", number)
			break
		}
		out.WriteString(line)
	}
	if first > max(number, 1) {
		return "", fmt.Errorf("%s has only %d lines", file, number)
	}
	return out.String(), nil
}
