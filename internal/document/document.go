// Package document reads config as people save it. Its errors name a line or a field and never quote a value, because
// config holds secrets.
package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text returns data as UTF-8 without a byte order mark. That may be data itself.
func Text(data []byte) []byte {
	const lowestMark = 0xEF // A mark begins with this byte or a higher one.
	if len(data) > 0 && data[0] < lowestMark {
		return data
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // These decoders replace; they do not fail.
	return text
}

// Reader is [Text] for a stream.
func Reader(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

// UnixText is [Text] with every line ending in a line feed alone.
func UnixText(data []byte) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(Text(data)))
}

// Object converts a JSON or YAML mapping to compact JSON with sorted keys, so that two spellings of one config give the
// same bytes. JSON may have comments and trailing commas. An empty document is the empty object.
func Object(data []byte) (json.RawMessage, error) {
	text, err := toJSON([]byte(UnixText(data)))
	if err != nil {
		return nil, err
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
