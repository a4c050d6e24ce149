// Package schema checks tool input against a JSON Schema, and walks and relaxes schemas.
package schema

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// Schema is a compiled JSON Schema.
type Schema struct {
	resolved *jsonschema.Resolved
}

// Compile parses a schema. It never fetches a remote reference. A draft other than 07 and 2020-12 is read as the nearer
// of the two.
func Compile(raw json.RawMessage) (*Schema, error) {
	var parsed jsonschema.Schema
	if err := json.Unmarshal(raw, &parsed); err != nil {
		return nil, fmt.Errorf("parse the schema: %w", err)
	}
	parsed.Schema = nearestDraft(parsed.Schema)
	resolved, err := parsed.Resolve(nil)
	if err != nil {
		return nil, fmt.Errorf("resolve the schema: %w", err)
	}
	return &Schema{resolved}, nil
}

func nearestDraft(uri string) string {
	if strings.Contains(uri, "/draft-0") {
		return "http://json-schema.org/draft-07/schema#"
	}
	return "https://json-schema.org/draft/2020-12/schema"
}

// IsPlainObject reports whether the root is an object and no union. A single tool with any other root makes some
// providers refuse every request.
func (s *Schema) IsPlainObject() bool {
	root := s.resolved.Schema()
	return root.Type == "object" && len(root.OneOf)+len(root.AnyOf)+len(root.AllOf) == 0
}

// Validate says what is wrong with the input, in words that a model can act on.
func (s *Schema) Validate(input json.RawMessage) error {
	var value any
	if err := json.Unmarshal(input, &value); err != nil {
		return err
	}
	return s.resolved.Validate(value)
}
