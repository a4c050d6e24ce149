package schema

import (
	"net/url"
	"reflect"
	"slices"
	"strings"
)

// dropBrokenReferences removes each reference that leads out of the schema, to nothing, or in a circle that a check
// would never leave.
func dropBrokenReferences(root node) {
	var broken []node
	Walk(root, applicators, func(schema node) {
		if schema["$ref"] == nil {
			return
		}
		if target := referenced(root, schema); target == nil || leadsTo(root, target, schema) {
			broken = append(broken, schema)
		}
	})
	for _, schema := range broken {
		moveToDescription(schema, "$ref")
	}
}

// referenced returns the part of root that a schema's $ref names, or nil.
func referenced(root, schema node) node {
	reference, _ := schema["$ref"].(string)
	address, err := url.Parse(reference)
	if err != nil || reference == "" {
		return nil
	}
	if strings.HasPrefix(reference, "#/") || reference == "#" {
		target, _ := FollowPointer(root, address.Fragment).(node)
		return target
	}
	var target node
	Walk(root, applicators, func(candidate node) {
		anchor, _ := candidate["$anchor"].(string)
		if candidate["$id"] == reference || "#"+anchor == reference {
			target = candidate
		}
	})
	return target
}

// leadsTo reports whether checking a value against start checks that same value against goal.
func leadsTo(root, start, goal node) bool {
	return slices.ContainsFunc(appliedInPlace(root, start, inPlace), func(schema node) bool {
		return identity(schema) == identity(goal)
	})
}

// appliedInPlace returns start and all that it leads to through references and those keywords, each once.
func appliedInPlace(root, start node, keywords []string) []node {
	found := []node{start}
	seen := map[uintptr]bool{identity(start): true}
	for i := 0; i < len(found); i++ {
		for _, next := range append(Subschemas(found[i], keywords...), referenced(root, found[i])) {
			if next != nil && !seen[identity(next)] {
				seen[identity(next)] = true
				found = append(found, next)
			}
		}
	}
	return found
}

func identity(schema node) uintptr { return reflect.ValueOf(schema).Pointer() }
