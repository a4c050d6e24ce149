package provider

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"strconv"
	"strings"
)

// reference is a subschema whose $ref is a pointer into its own document, and what that pointed at.
type reference struct {
	from    Schema
	pointer string
	target  any
}

func referencesIn(root Schema) (references []reference) {
	walk(root, func(s Schema) {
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

// relink mends the references that lead nowhere. A target that has lost its place gets one under $defs.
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
		definitions[name], r.from["$ref"] = target, "#/$defs/"+name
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
	var at any = root
	for step := range strings.SplitSeq(path, "/") {
		switch parent := at.(type) {
		case Schema:
			at = parent[strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")]
		case []any:
			i, err := strconv.Atoi(step)
			if err != nil || i < 0 || i >= len(parent) {
				return nil
			}
			at = parent[i]
		default:
			return nil
		}
	}
	return at
}
