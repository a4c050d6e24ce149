package document

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/jsonc"
	"sigs.k8s.io/yaml"

	"github.com/oharness/oharness-operator/internal/lazy"
)

var (
	// jsonStart is how a document begins that its author meant as JSON.
	jsonStart     = lazy.Regexp(`^\s*\{\s*"`)
	yamlErrorLine = lazy.Regexp(
		`^(?:yaml: |yaml: unmarshal errors:\s+)line (\d+):( key .* already set in map)?`)
)

// toJSON returns a document as standard JSON. YAML is no superset of JSON in practice: it refuses tabs and some
// escapes, and takes comments for data. Where both read a document, as with a trailing comma, YAML's reading holds:
// it writes 1.0 as 1, and stored revisions have those bytes.
func toJSON(text []byte) ([]byte, error) {
	if json.Valid(text) {
		return text, checkEncoding(text)
	}
	standard := jsonc.ToJSON(text) // Every position stays.
	if len(bytes.TrimSpace(standard)) == 0 {
		return []byte("{}"), nil
	}
	if err := checkEncoding(standard); err != nil {
		return nil, err
	}
	jsonErr := json.Unmarshal(standard, new(json.RawMessage))
	meantAsJSON := jsonErr == nil || jsonStart().Match(standard)
	converted, yamlErr := fromYAML(text, meantAsJSON)
	switch {
	case yamlErr == nil:
		return converted, nil
	case jsonErr == nil:
		return standard, nil
	case meantAsJSON:
		return nil, jsonSyntaxError(standard, jsonErr)
	default:
		return nil, yamlErr
	}
}

func fromYAML(text []byte, meantAsJSON bool) ([]byte, error) {
	converted, err := yaml.YAMLToJSONStrict(text)
	if err != nil {
		return nil, yamlSyntaxError(text, err)
	}
	return converted, checkYAMLReading(text, meantAsJSON)
}

func checkEncoding(text []byte) error {
	for i, line := range bytes.Split(text, []byte("\n")) {
		if !utf8.Valid(line) || bytes.ContainsRune(line, 0) {
			return fmt.Errorf("is not UTF-8 text (line %d)", i+1)
		}
	}
	return nil
}

func jsonSyntaxError(text []byte, err error) error {
	syntax, ok := errors.AsType[*json.SyntaxError](err)
	if !ok {
		return errors.New("is not valid JSON")
	}
	lines := bytes.Split(text[:max(syntax.Offset-1, 0)], []byte("\n"))
	line, column := len(lines), utf8.RuneCount(lines[len(lines)-1])+1
	return fmt.Errorf("is not valid JSON (line %d, column %d%s)", line, column, typographyHint(text, line))
}

func yamlSyntaxError(text []byte, err error) error {
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("```")) {
		return errors.New("begins with a Markdown code fence; remove it, and the one at the end")
	}
	match := yamlErrorLine().FindStringSubmatch(err.Error())
	if match == nil {
		return errors.New("is neither JSON nor YAML")
	}
	line, _ := strconv.Atoi(match[1]) // These are digits.
	if match[2] != "" {
		return fmt.Errorf("sets a key twice (line %d)", line)
	}
	// The parser may name the line before or after the fault.
	cause := cmp.Or(tabHint(text, line), tabHint(text, line+1),
		typographyHint(text, line), typographyHint(text, line-1))
	return fmt.Errorf("is neither JSON nor YAML (line %d%s)", line, cause)
}

func tabHint(text []byte, line int) string {
	if strings.HasPrefix(strings.TrimLeft(lineOf(text, line), " "), "\t") {
		return "; YAML is indented with spaces, not tabs"
	}
	return ""
}

func typographyHint(text []byte, line int) string {
	if strings.ContainsAny(lineOf(text, line), "\u00a0“”„") {
		return "; look for a no-break space or a curly quote"
	}
	return ""
}

// lineOf counts from 1, and returns "" for a line that does not exist.
func lineOf(text []byte, line int) string {
	lines := strings.Split(string(text), "\n")
	if line < 1 || line > len(lines) {
		return ""
	}
	return lines[line-1]
}
