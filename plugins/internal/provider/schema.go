package provider

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"
)

const cachedSchemas = 4096

// Schema is a JSON Schema, or one of its subschemas, as decoded JSON.
type Schema = map[string]any

// The keywords that hold one subschema, a list of them, and a map of them.
var (
	singleKeywords = []string{
		"items", "contains", "additionalProperties", "unevaluatedProperties", "unevaluatedItems", "propertyNames",
		"not", "if", "then", "else",
	}
	listKeywords = []string{"allOf", "anyOf", "oneOf", "prefixItems"}
	mapKeywords  = []string{"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"}
)

// SchemaCache adapts each schema once, since every request repeats all of them.
type SchemaCache[Adapted any] struct {
	adapt  func(json.RawMessage) Adapted
	recent *lru.Cache[string, Adapted]
}

// NewSchemaCache returns an empty cache for the results of adapt.
func NewSchemaCache[Adapted any](adapt func(json.RawMessage) Adapted) SchemaCache[Adapted] {
	recent, _ := lru.New[string, Adapted](cachedSchemas) // The size is positive.
	return SchemaCache[Adapted]{adapt, recent}
}

// Get returns the adapted form of a schema. The caller must not change it.
func (c SchemaCache[Adapted]) Get(raw json.RawMessage) Adapted {
	adapted, ok := c.recent.Get(string(raw))
	if !ok {
		adapted = c.adapt(raw)
		c.recent.Add(string(raw), adapted)
	}
	return adapted
}

// AdaptSchema returns a tool's schema in draft 2020-12, which all providers demand, after rule has changed each
// subschema in place. A rule may see a subschema twice. If nothing changed, the result is raw itself. Registration has
// already seen to it that the root is an object and no union.
//
// The result may allow more than raw does: it only guides the model, and a call is checked against the tool's own.
func AdaptSchema(raw json.RawMessage, rule func(s Schema, isRoot bool)) json.RawMessage {
	var root Schema
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if decoder.Decode(&root) != nil || root == nil {
		return raw
	}
	before, _ := json.Marshal(root) // What was decoded encodes.

	references := referencesIn(root)
	adapt := func(s Schema) {
		upgradeDraft(s)
		rule(s, false)
	}
	upgradeDraft(root)
	rule(root, true)
	for _, child := range subschemas(root) {
		walk(child, adapt)
	}
	for _, target := range targetsOf(references) { // They may lie where no keyword leads.
		walk(target, adapt)
	}
	relink(root, references)

	after, _ := json.Marshal(root)
	if bytes.Equal(before, after) {
		return raw
	}
	return after
}

// walk visits a schema, and then the subschemas that the visit left it with.
func walk(s Schema, visit func(Schema)) {
	visit(s)
	for _, child := range subschemas(s) {
		walk(child, visit)
	}
}

// subschemas returns the children that are objects, in a fixed order.
func subschemas(s Schema) (children []Schema) {
	var values []any
	for _, keyword := range slices.Concat(singleKeywords, listKeywords) {
		if list, ok := s[keyword].([]any); ok {
			values = append(values, list...)
		} else {
			values = append(values, s[keyword])
		}
	}
	for _, keyword := range mapKeywords {
		named, _ := s[keyword].(Schema)
		for _, name := range slices.Sorted(maps.Keys(named)) {
			values = append(values, named[name])
		}
	}
	for _, value := range values {
		if child, ok := value.(Schema); ok {
			children = append(children, child)
		}
	}
	return children
}

// ReplaceBooleans writes the children true and false as objects. It leaves those under keywords such as
// additionalProperties, where every server expects a boolean.
func ReplaceBooleans(s Schema) {
	asObject := func(child any) any {
		switch child {
		case true:
			return Schema{}
		case false:
			return Schema{"not": Schema{}}
		}
		return child
	}
	if items, ok := s["items"]; ok {
		s["items"] = asObject(items)
	}
	for _, keyword := range listKeywords {
		list, _ := s[keyword].([]any)
		for i, child := range list {
			list[i] = asObject(child)
		}
	}
	for _, keyword := range mapKeywords {
		named, _ := s[keyword].(Schema)
		for name, child := range named {
			named[name] = asObject(child)
		}
	}
}
