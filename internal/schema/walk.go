package schema

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// node is a schema or subschema, as decoded JSON.
type node = map[string]any

var (
	// namedSchemas are the keywords that map names to subschemas.
	namedSchemas = []string{
		"properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies",
	}
	pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")
)

// Walk visits a schema, and then the subschemas that the visit left under those keywords, at every depth.
func Walk(schema map[string]any, keywords []string, visit func(map[string]any)) {
	visit(schema)
	for _, child := range Subschemas(schema, keywords...) {
		Walk(child, keywords, visit)
	}
}

// Subschemas returns the children under those keywords that are objects, in the order of the keywords and then of
// their names or positions.
func Subschemas(schema map[string]any, keywords ...string) []map[string]any {
	var values []any
	for _, keyword := range keywords {
		switch value := schema[keyword].(type) {
		case []any:
			values = append(values, value...)
		case node:
			if !slices.Contains(namedSchemas, keyword) {
				values = append(values, value)
				continue
			}
			for _, name := range slices.Sorted(maps.Keys(value)) {
				values = append(values, value[name])
			}
		}
	}
	var children []node
	for _, value := range values {
		if child, ok := value.(node); ok {
			children = append(children, child)
		}
	}
	return children
}

// FollowPointer returns the value that a JSON Pointer such as "/$defs/a" leads to, or nil.
func FollowPointer(root map[string]any, pointer string) any {
	var value any = root
	for _, step := range strings.Split(pointer, "/")[1:] {
		switch parent := value.(type) {
		case node:
			value = parent[pointerEscapes.Replace(step)]
		case []any:
			index, err := strconv.Atoi(step)
			if err != nil || index < 0 || index >= len(parent) {
				return nil
			}
			value = parent[index]
		default:
			return nil
		}
	}
	return value
}
