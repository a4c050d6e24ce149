package provider

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

var typeNames = []string{"object", "array", "string", "number", "integer", "boolean", "null"}

// upgradeDraft rewrites what older drafts spell differently, and drops what no draft allows.
func upgradeDraft(s Schema) {
	if tuple, ok := s["items"].([]any); ok {
		s["prefixItems"] = tuple
		s["items"] = s["additionalItems"]
		delete(s, "additionalItems")
	}
	for exclusive, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		if s[exclusive] == true {
			s[exclusive] = s[bound]
			delete(s, bound)
		}
	}
	if name, ok := s["type"].(string); ok {
		s["type"] = strings.ToLower(name)
	}
	for _, keyword := range []string{"required", "type"} {
		if names, ok := s[keyword].([]any); ok {
			s[keyword] = distinctStrings(names)
		}
	}
	maps.DeleteFunc(s, func(keyword string, value any) bool { return !isWellFormed(keyword, value) })
	for _, keyword := range mapKeywords {
		named, _ := s[keyword].(Schema)
		for name, child := range named {
			if !isSchema(child) {
				named[name] = Schema{}
			}
		}
	}
}

func isWellFormed(keyword string, value any) bool {
	list, isList := value.([]any)
	switch {
	case slices.Contains(singleKeywords, keyword):
		return isSchema(value)
	case slices.Contains(listKeywords, keyword):
		return len(list) > 0 && all(list, isSchema)
	case slices.Contains(mapKeywords, keyword):
		return is[Schema](value)
	}
	switch keyword {
	case "type":
		return isTypeName(value) || len(list) > 0 && all(list, isTypeName)
	case "required", "enum", "examples":
		return isList
	case "title", "description", "format", "pattern", "$ref":
		return is[string](value)
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
		"minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties":
		return is[json.Number](value)
	case "uniqueItems", "deprecated", "readOnly", "writeOnly":
		return is[bool](value)
	}
	return true
}

func is[T any](value any) bool {
	_, ok := value.(T)
	return ok
}

func isSchema(value any) bool { return is[Schema](value) || is[bool](value) }

func isTypeName(value any) bool {
	name, _ := value.(string)
	return slices.Contains(typeNames, name)
}

func all(values []any, holds func(any) bool) bool {
	return !slices.ContainsFunc(values, func(value any) bool { return !holds(value) })
}

func distinctStrings(values []any) []any {
	distinct := []any{}
	seen := map[string]bool{}
	for _, value := range values {
		if text, ok := value.(string); ok && !seen[text] {
			distinct = append(distinct, text)
			seen[text] = true
		}
	}
	return distinct
}
