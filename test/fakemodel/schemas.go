package fakemodel

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

type schema = map[string]any

var propertyName = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)

func checkOpenAISchema(raw json.RawMessage) error {
	var root schema
	_ = json.Unmarshal(raw, &root) // What does not decode has no properties.
	// OpenAI is known to demand them at the root alone.
	if _, ok := root["properties"].(schema); !ok {
		return errors.New("object schema missing properties")
	}
	return checkSchema(raw, []string{"oneOf", "anyOf", "allOf", "enum", "not"}, func(s schema) error {
		if hasType(s, "array") && s["items"] == nil {
			return errors.New("array schema missing items")
		}
		if pattern, _ := s["pattern"].(string); strings.Contains(pattern, `\p{`) {
			return fmt.Errorf("%q is not a 'regex'", pattern)
		}
		for _, child := range childrenOf(s) {
			if _, boolean := child.(bool); boolean {
				return errors.New("a schema is a boolean")
			}
		}
		return nil
	})
}

func checkAnthropicSchema(raw json.RawMessage) error {
	return checkSchema(raw, []string{"oneOf", "anyOf", "allOf"}, func(s schema) error {
		properties, _ := s["properties"].(schema)
		for name := range properties {
			if !propertyName.MatchString(name) {
				return fmt.Errorf("property keys should match pattern '%s'", propertyName)
			}
		}
		return nil
	})
}

func checkSchema(raw json.RawMessage, notAtRoot []string, rule func(schema) error) error {
	var root schema
	err := json.Unmarshal(raw, &root)
	atRoot := func(keyword string) bool { return root[keyword] != nil }
	if err != nil || root["type"] != "object" || slices.ContainsFunc(notAtRoot, atRoot) {
		return fmt.Errorf("schema must have type 'object' and not have %v at the top level", notAtRoot)
	}
	return checkEach(root, rule)
}

func checkEach(value any, rule func(schema) error) error {
	if _, boolean := value.(bool); boolean {
		return nil
	}
	s, object := value.(schema)
	if !object || isOlderDraft(s) {
		return errors.New("JSON schema is invalid. It must match JSON Schema draft 2020-12")
	}
	err := rule(s)
	for _, child := range childrenOf(s) {
		err = errors.Join(err, checkEach(child, rule))
	}
	if additional, ok := s["additionalProperties"]; ok {
		err = errors.Join(err, checkEach(additional, rule))
	}
	return err
}

func isOlderDraft(s schema) bool {
	return slices.ContainsFunc([]string{"required", "exclusiveMinimum", "exclusiveMaximum"}, func(keyword string) bool {
		_, boolean := s[keyword].(bool)
		return boolean
	})
}

func childrenOf(s schema) (children []any) {
	if items, ok := s["items"]; ok {
		children = append(children, items)
	}
	for _, keyword := range []string{"properties", "patternProperties", "$defs", "definitions"} {
		named, _ := s[keyword].(schema)
		children = slices.AppendSeq(children, maps.Values(named))
	}
	for _, keyword := range []string{"oneOf", "anyOf", "allOf", "prefixItems"} {
		listed, _ := s[keyword].([]any)
		children = append(children, listed...)
	}
	return children
}

func hasType(s schema, name string) bool {
	types, _ := s["type"].([]any)
	return s["type"] == name || slices.Contains(types, any(name))
}
