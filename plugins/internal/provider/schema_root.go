package provider

import (
	"reflect"
	"slices"
)

// flattenRoot makes the root an object that is no union or reference, with the properties of all that it was made of.
func flattenRoot(root Schema) {
	merged := mergedObject{root: root, variants: map[string][]any{}, followed: map[string]bool{}}
	merged.addParts(root, true)
	for _, keyword := range []string{"allOf", "anyOf", "oneOf", "$ref"} {
		delete(root, keyword)
	}
	root["type"] = "object"
	if len(merged.required) > 0 {
		own, _ := root["required"].([]any)
		root["required"] = append(own, merged.required...)
	}
	if len(merged.variants) == 0 {
		return
	}
	properties := objectAt(root, "properties")
	for name, variants := range merged.variants {
		switch {
		case properties[name] != nil:
		case len(variants) == 1:
			properties[name] = variants[0]
		default:
			properties[name] = Schema{"anyOf": variants}
		}
	}
}

// mergedObject gathers what the parts of a root say of its properties.
type mergedObject struct {
	root     Schema
	variants map[string][]any
	required []any
	followed map[string]bool
}

// addParts adds what s refers to and is composed of. With binding, every input must fit s.
func (m *mergedObject) addParts(s Schema, binding bool) {
	if ref, ok := s["$ref"].(string); ok && !m.followed[ref] {
		m.followed[ref] = true
		m.add(resolve(m.root, ref), binding)
	}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		parts, _ := s[keyword].([]any)
		for _, part := range parts {
			m.add(part, binding && keyword == "allOf")
		}
	}
}

func (m *mergedObject) add(part any, binding bool) {
	s, _ := part.(Schema)
	properties, _ := s["properties"].(Schema)
	for name, property := range properties {
		if !slices.ContainsFunc(m.variants[name], func(known any) bool { return reflect.DeepEqual(known, property) }) {
			m.variants[name] = append(m.variants[name], property)
		}
	}
	if required, ok := s["required"].([]any); ok && binding {
		m.required = append(m.required, required...)
	}
	m.addParts(s, binding)
}

// objectAt returns the object under a keyword, which it makes if there is none.
func objectAt(s Schema, keyword string) Schema {
	object, ok := s[keyword].(Schema)
	if !ok {
		object = Schema{}
		s[keyword] = object
	}
	return object
}
