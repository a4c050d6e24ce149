// Package document reads config as people save it. Its errors name a line or a field and never quote a value, because
// config holds secrets.
package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"sigs.k8s.io/yaml"
)

// Text returns data as UTF-8 without a byte order mark.
func Text(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // These decoders replace; they do not fail.
	return text
}

// Reader is [Text] for a stream.
func Reader(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

var errorLine = regexp.MustCompile(`^(?:yaml: |yaml: unmarshal errors:\s+)line (\d+):( key .* already set in map)?`)

// Object converts a JSON or YAML mapping to compact JSON with sorted keys, so that two spellings of one config give the
// same bytes. An empty document is the empty object.
func Object(data []byte) (json.RawMessage, error) {
	text := Text(data)
	// YAML is no superset of JSON in practice: it refuses tabs and some escapes.
	if !json.Valid(text) {
		converted, err := yaml.YAMLToJSONStrict(text)
		if err != nil {
			return nil, syntaxError(err)
		}
		text = converted
	}
	object := map[string]any{}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&object); err != nil {
		return nil, errors.New("is not a JSON or YAML mapping of names to values")
	}
	if object == nil {
		return json.RawMessage("{}"), nil
	}
	return json.Marshal(object)
}

func syntaxError(err error) error {
	switch match := errorLine.FindStringSubmatch(err.Error()); {
	case match == nil:
		return errors.New("is neither JSON nor YAML")
	case match[2] != "":
		return fmt.Errorf("sets a key twice (line %s)", match[1])
	default:
		return fmt.Errorf("is neither JSON nor YAML (line %s; YAML is indented with spaces, not tabs)", match[1])
	}
}
