package schema

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var (
	unions = []string{"allOf", "anyOf", "oneOf"}
	// inPlace are the keywords whose subschemas apply to the same value as their parent.
	inPlace = slices.Concat(unions, []string{"not", "if", "then", "else", "dependentSchemas", "dependencies"})
	// applicators are all keywords that hold subschemas, each once.
	applicators = slices.Compact(slices.Sorted(slices.Values(slices.Concat(inPlace, namedSchemas, []string{
		"items", "prefixItems", "additionalItems", "unevaluatedItems", "contains",
		"additionalProperties", "unevaluatedProperties", "propertyNames",
	}))))
	typeNames = []any{"object", "array", "string", "number", "integer", "boolean", "null"}
)

// Relax turns any schema, or none, into one that compiles and is a plain object. It is for a tool whose server checks
// the input itself. A constraint that cannot be checked here becomes part of a description, where the model still reads
// it. A schema that needs no change is returned as it is.
func Relax(raw json.RawMessage) json.RawMessage {
	var root node
	if err := json.Unmarshal(raw, &root); err != nil || root == nil {
		root = node{}
	}
	before := encode(root)
	Walk(root, applicators, dropUncheckable)
	dropBrokenReferences(root)
	if encode(root) == before && isUsable(raw) {
		return raw
	}
	flattenRoot(root)
	Walk(root, applicators, dropNegations)
	dropBrokenReferences(root)
	if relaxed := json.RawMessage(encode(root)); isUsable(relaxed) {
		return relaxed
	}
	return json.RawMessage(encode(outline(root)))
}

func isUsable(raw json.RawMessage) bool {
	compiled, err := Compile(raw)
	return err == nil && compiled.IsPlainObject()
}

func encode(value any) string {
	encoded, _ := json.Marshal(value) // It came as JSON.
	return string(encoded)
}

// moveToDescription replaces a constraint by a mention of it.
func moveToDescription(schema node, keyword string) {
	mention := fmt.Sprintf("(%s: %s)", keyword, encode(schema[keyword]))
	delete(schema, keyword)
	appendDescription(schema, mention)
}

func appendDescription(schema node, text string) {
	description, _ := schema["description"].(string)
	schema["description"] = strings.TrimSpace(description + " " + text)
}

func dropUncheckable(schema node) {
	for _, keyword := range slices.Sorted(maps.Keys(schema)) {
		if isCheckable(keyword, schema[keyword]) {
			continue
		}
		moveToDescription(schema, keyword)
		if keyword == "patternProperties" {
			delete(schema, "additionalProperties") // It would now refuse what the patterns allowed.
		}
	}
}

// isCheckable judges one keyword, without its subschemas and references.
func isCheckable(keyword string, value any) bool {
	object, isObject := value.(node)
	list, isList := value.([]any)
	_, isText := value.(string)
	switch {
	case keyword == "$ref" || keyword == "description":
		return isText
	case keyword == "type" && isList:
		return !slices.ContainsFunc(list, func(name any) bool { return !slices.Contains(typeNames, name) })
	case keyword == "type":
		return slices.Contains(typeNames, value)
	case keyword == "patternProperties" && isObject:
		return !slices.ContainsFunc(slices.Collect(maps.Keys(object)), isUnsupportedPattern)
	case slices.Contains(applicators, keyword) && (isObject || len(list) > 0):
		return true
	}
	_, err := Compile(json.RawMessage(encode(node{keyword: value})))
	return err == nil
}

func isUnsupportedPattern(pattern string) bool {
	_, err := regexp.Compile(pattern)
	return err != nil
}

// dropNegations removes the keywords under which a relaxed subschema would refuse more than it did.
func dropNegations(schema node) {
	if schema["oneOf"] != nil && schema["anyOf"] == nil {
		schema["anyOf"] = schema["oneOf"]
		delete(schema, "oneOf")
	}
	for _, keyword := range []string{
		"oneOf", "not", "if", "then", "else", "maxContains", "unevaluatedProperties", "unevaluatedItems",
	} {
		if schema[keyword] != nil {
			moveToDescription(schema, keyword)
		}
	}
}

// outline keeps the names of the root's properties, and gives the schema of each as its description.
func outline(root node) node {
	outlined := node{}
	properties, _ := root["properties"].(node)
	for name, property := range properties {
		outlined[name] = node{"description": encode(property)}
	}
	return node{"type": "object", "properties": outlined}
}
