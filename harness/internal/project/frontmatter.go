package project

import (
	"encoding/json"
	"strings"

	"github.com/oharness/oharness-operator/internal/document"
	"github.com/oharness/oharness-operator/internal/lazy"
)

var (
	frontMatter = lazy.Regexp(`(?s)\A\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n(.*))?\z`)
	fieldStart  = lazy.Regexp(`(?m)^["']?([\w.-]+)["']?[ \t]*:`)
	// yamlMarkup is the header of a block scalar, or a line that is a comment.
	yamlMarkup = lazy.Regexp(`\A[ \t]*[|>][+-]?[ \t]*\n|\n#.*`)
)

// skillHeader is what we read of a skill's front matter.
type skillHeader struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

// parseHeader reads front matter. Many skills are not valid YAML, most often for a colon in a value. Those are read
// field by field, so that a fault in one field does not touch another.
func parseHeader(text string) skillHeader {
	if header, err := decodeHeader(text); err == nil {
		return header
	}
	return skillHeader{Name: fieldText(text, "name"), Description: fieldText(text, "description")}
}

func decodeHeader(text string) (skillHeader, error) {
	var header skillHeader
	object, err := document.Object([]byte(text))
	if err != nil {
		return header, err
	}
	err = json.Unmarshal(object, &header)
	return header, err
}

// fieldText returns a field as YAML reads it or, where that gives no string, as it is written.
func fieldText(text, name string) string {
	raw := rawFieldValue(text, name)
	if header, err := decodeHeader("description: " + raw); err == nil {
		return header.Description
	}
	return singleLine(yamlMarkup().ReplaceAllString(raw, ""))
}

// rawFieldValue returns what stands between a field's colon and the next field.
func rawFieldValue(text, name string) string {
	fields := fieldStart().FindAllStringSubmatchIndex(text, -1)
	for i, field := range fields {
		if !strings.EqualFold(text[field[2]:field[3]], name) {
			continue
		}
		if i+1 < len(fields) {
			return text[field[1]:fields[i+1][0]]
		}
		return text[field[1]:]
	}
	return ""
}

func singleLine(text string) string { return strings.Join(strings.Fields(text), " ") }
