package schema

import (
	"encoding/json"
	"slices"
)

// flattenRoot makes the root a plain object, with the properties of all that it refers to or is a union of.
func flattenRoot(root node) {
	root["type"] = "object"
	parts := appliedInPlace(root, root, unions)
	if len(parts) > 1 {
		properties := mergedProperties(parts)
		required := requiredNames(appliedInPlace(root, root, []string{"allOf"}))
		describeAlternatives(root)
		root["properties"] = properties
		root["required"] = required
		delete(root, "additionalProperties")
	}
	for _, keyword := range slices.Concat(unions, []string{"$ref"}) {
		delete(root, keyword)
	}
}

// mergedProperties lets a property that several parts define fit any of them.
func mergedProperties(parts []node) node {
	variants := map[string][]string{}
	for _, part := range parts {
		properties, _ := part["properties"].(node)
		for name, property := range properties {
			if variant := encode(property); !slices.Contains(variants[name], variant) {
				variants[name] = append(variants[name], variant)
			}
		}
	}
	merged := node{}
	for name, encoded := range variants {
		copies := make([]any, len(encoded))
		for i, variant := range encoded {
			_ = json.Unmarshal([]byte(variant), &copies[i]) // It has just been encoded.
		}
		merged[name] = copies[0]
		if len(copies) > 1 {
			merged[name] = node{"anyOf": copies}
		}
	}
	return merged
}

func requiredNames(parts []node) []string {
	required := []string{}
	for _, part := range parts {
		names, _ := part["required"].([]any)
		for _, value := range names {
			if name, ok := value.(string); ok && !slices.Contains(required, name) {
				required = append(required, name)
			}
		}
	}
	return required
}

// describeAlternatives tells the model which properties go together.
func describeAlternatives(root node) {
	var alternatives [][]string
	for _, branch := range Subschemas(root, "anyOf", "oneOf") {
		alternatives = append(alternatives, requiredNames(appliedInPlace(root, branch, []string{"allOf"})))
	}
	if alternatives != nil {
		appendDescription(root, "(required is one of: "+encode(alternatives)+")")
	}
}
