package provider

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"strings"

	"github.com/oharness/oharness-operator/internal/schema"
)

// reference is a subschema whose $ref is a pointer into its own document, and what that pointed at.
type reference struct {
	from    Schema
	pointer string
	target  any
}

func referencesIn(root Schema) (references []reference) {
	schema.Walk(root, childKeywords, func(s Schema) {
		if pointer, _ := s["$ref"].(string); strings.HasPrefix(pointer, "#/") {
			references = append(references, reference{s, pointer, resolve(root, pointer)})
		}
	})
	return references
}

func targetsOf(references []reference) map[string]Schema {
	targets := map[string]Schema{}
	for _, r := range references {
		if target, ok := r.target.(Schema); ok {
			targets[r.pointer] = target
		}
	}
	return targets
}

// relink repairs the references that adapting broke. A target that was moved or removed is put under $defs.
func relink(root Schema, references []reference) {
	for _, r := range references {
		if r.from["$ref"] == nil || resolve(root, r.pointer) != nil {
			continue
		}
		target, ok := r.target.(Schema)
		if !ok {
			delete(r.from, "$ref")
			continue
		}
		sum := sha256.Sum256([]byte(r.pointer))
		name := fmt.Sprintf("ref_%x", sum[:4])
		definitions, ok := root["$defs"].(Schema)
		if !ok {
			definitions = Schema{}
			root["$defs"] = definitions
		}
		definitions[name] = target
		r.from["$ref"] = "#/$defs/" + name
	}
}

// resolve returns what a pointer such as "#/$defs/a" leads to, or nil.
func resolve(root Schema, pointer string) any {
	path, local := strings.CutPrefix(pointer, "#/")
	if !local {
		return nil
	}
	if unescaped, err := url.PathUnescape(path); err == nil {
		path = unescaped
	}
	return schema.FollowPointer(root, "/"+path)
}
