package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/oharness/oharness-operator/internal/document"
)

const (
	// maxNesting is how deep a schema of an output, and an output, may be.
	maxNesting = 64
	// maxExpansion is how many subschemas may apply to one value, once references are followed.
	maxExpansion = 1000
	// maxVisits is how many pairs of a subschema and a value the check of one output may look at.
	maxVisits = 1_000_000
)

// Output is a schema that a caller gave for a model's answer. A check cannot be cancelled, and one that follows a
// circle of references ends the process, so the work of each is bounded before it starts.
type Output struct {
	compiled *Schema
	root     node
	// sameValue has, for each subschema, the others that it applies to the same value.
	sameValue map[uintptr][]node
}

// CompileOutput parses a schema, and refuses one that cannot be checked. The error completes a sentence about the
// schema.
func CompileOutput(raw []byte) (*Output, error) {
	var given node
	if json.Unmarshal(raw, &given) != nil || given == nil {
		return nil, errors.New("must be a JSON object")
	}
	if nesting(given) > maxNesting {
		return nil, fmt.Errorf("is nested more than %d levels deep", maxNesting)
	}
	if err := checkKeywords(given); err != nil {
		return nil, err
	}
	compiled, err := Compile(raw)
	if err != nil {
		return nil, fmt.Errorf("is not a valid JSON Schema: %w", err)
	}
	// The library also takes keywords in another case, so what counts is the schema as it has read it.
	understood, err := json.Marshal(compiled.resolved.Schema())
	if err != nil {
		return nil, fmt.Errorf("is not a valid JSON Schema: %w", err)
	}
	o := &Output{compiled: compiled, root: node{}, sameValue: map[uintptr][]node{}}
	_ = json.Unmarshal(understood, &o.root) // It fails only for true and false, which have no keywords.
	if err := checkKeywords(o.root); err != nil {
		return nil, err
	}
	if err := o.expandReferences(); err != nil {
		return nil, err
	}
	return o, nil
}

func nesting(value any) (deepest int) {
	switch parent := value.(type) {
	case node:
		for _, child := range parent {
			deepest = max(deepest, nesting(child))
		}
	case []any:
		for _, child := range parent {
			deepest = max(deepest, nesting(child))
		}
	default:
		return 0
	}
	return deepest + 1
}

// walkAll also visits what only a reference can apply.
func walkAll(root node, visit func(node)) {
	Walk(root, append(slices.Clip(applicators), "contentSchema"), visit)
}

func checkKeywords(root node) (err error) {
	walkAll(root, func(schema node) {
		reference, _ := schema["$ref"].(string)
		types, isList := schema["type"].([]any)
		if !isList && schema["type"] != nil {
			types = []any{schema["type"]}
		}
		_, hasID := schema["$id"]
		switch {
		case reference != "" && reference != "#" && !strings.HasPrefix(reference, "#/"):
			err = errors.New(`has a $ref that is no path within it, such as "#/$defs/name"; nothing is fetched`)
		case schema["$dynamicRef"] != nil || hasID && identity(schema) != identity(root):
			err = errors.New("has a $dynamicRef, or an $id below its root; use a $ref with a path")
		case slices.ContainsFunc(types, isUnknownType):
			err = fmt.Errorf("has a type that is none of %v", typeNames)
		}
	})
	return err
}

func isUnknownType(name any) bool {
	text, _ := name.(string)
	return !slices.Contains(typeNames, any(text))
}

// expandReferences fills sameValue, and refuses a schema that applies to one value without end, or nearly so.
func (o *Output) expandReferences() (err error) {
	walkAll(o.root, func(schema node) {
		applied := Subschemas(schema, inPlace...)
		if target := referenced(o.root, schema); target != nil {
			applied = append(applied, target)
		}
		o.sameValue[identity(schema)] = applied
	})
	walkAll(o.root, func(schema node) {
		remaining := maxExpansion
		if err == nil && !o.fitsBudget(schema, nil, &remaining) {
			const format = "has references that go in a circle, or apply more than %d subschemas to one value"
			err = fmt.Errorf(format, maxExpansion)
		}
	})
	return err
}

// fitsBudget counts, generously, the steps of checking a value, and reports whether that many remain.
func (o *Output) fitsBudget(schema node, value any, remaining *int) bool {
	*remaining--
	allFit := func(schemas []node, value any) bool {
		return !slices.ContainsFunc(schemas, func(next node) bool { return !o.fitsBudget(next, value, remaining) })
	}
	if *remaining < 0 || !allFit(o.sameValue[identity(schema)], value) {
		return false
	}
	switch parent := value.(type) {
	case node:
		declared, _ := schema["properties"].(node)
		forAny := Subschemas(schema, "patternProperties", "propertyNames")
		forOthers := Subschemas(schema, "additionalProperties", "unevaluatedProperties")
		for name, child := range parent {
			forName := forOthers
			if property, ok := declared[name].(node); ok {
				forName = []node{property}
			}
			if !allFit(forAny, child) || !allFit(forName, child) {
				return false
			}
		}
	case []any:
		forItems := Subschemas(schema, "items", "prefixItems", "additionalItems", "unevaluatedItems", "contains")
		return !slices.ContainsFunc(parent, func(child any) bool { return !allFit(forItems, child) })
	}
	return true
}

// Read returns the JSON in a model's reply, compact. Or it says what is wrong, in words that a model can act on.
func (o *Output) Read(reply string) (string, error) {
	found, err := findJSON(strings.ToValidUTF8(reply, "\uFFFD"))
	if err != nil {
		return "", err
	}
	var value any
	if fault := document.Decode(found, &value); fault != nil {
		return "", errors.New("the JSON repeats a name within one object, or has a number that is out of range")
	}
	remaining := maxVisits
	if nesting(value) > maxNesting || !o.fitsBudget(o.root, value, &remaining) {
		return "", errors.New("the JSON is too large or too deeply nested to be checked")
	}
	if err := o.compiled.resolved.Validate(value); err != nil {
		return "", err
	}
	var compact bytes.Buffer
	err = json.Compact(&compact, found)
	return compact.String(), err
}
