package provider

import (
	"bytes"
	"encoding/json"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/oharness/oharness-operator/internal/schema"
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

	childKeywords = slices.Concat(singleKeywords, listKeywords, mapKeywords)
)

// SchemaCache adapts each schema once, since every request repeats all of them.
type SchemaCache[Adapted any] struct {
	adapt    func(json.RawMessage) Adapted
	bySource *lru.Cache[string, Adapted]
}

// NewSchemaCache returns an empty cache for the results of adapt.
func NewSchemaCache[Adapted any](adapt func(json.RawMessage) Adapted) SchemaCache[Adapted] {
	bySource, _ := lru.New[string, Adapted](cachedSchemas) // The size is positive.
	return SchemaCache[Adapted]{adapt, bySource}
}

// Get returns the adapted form of a schema. The caller must not change it.
func (c SchemaCache[Adapted]) Get(raw json.RawMessage) Adapted {
	adapted, ok := c.bySource.Get(string(raw))
	if !ok {
		adapted = c.adapt(raw)
		c.bySource.Add(string(raw), adapted)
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
	if err := decoder.Decode(&root); err != nil || root == nil {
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
	for _, child := range schema.Subschemas(root, childKeywords...) {
		schema.Walk(child, childKeywords, adapt)
	}
	for _, target := range targetsOf(references) { // They may lie where no keyword leads.
		schema.Walk(target, childKeywords, adapt)
	}
	relink(root, references)

	after, _ := json.Marshal(root)
	if bytes.Equal(before, after) {
		return raw
	}
	return after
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
