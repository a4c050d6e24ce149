package modelanthropic

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/oharness/oharness-operator/internal/lazy"
	"github.com/oharness/oharness-operator/plugins/internal/provider"
)

// maxAliasStem leaves room for an alias's digest within 64 characters.
const maxAliasStem = 55

var (
	acceptedProperty  = lazy.Regexp(`^[a-zA-Z0-9_.-]{1,64}$`)
	refusedCharacters = lazy.Regexp(`[^a-zA-Z0-9_.-]+`)
	// jsonString matches each string of a JSON text, and the colon after it if it is a key.
	jsonString = lazy.Regexp(`("(?:[^"\\]|\\.)*")(\s*:)?`)
)

// toolSchema is a tool's schema as Anthropic takes it. One that it does not take fails the whole request.
type toolSchema struct {
	json json.RawMessage
	// aliases has an accepted name for each property whose own is refused, and originals is its inverse.
	aliases, originals map[string]string
}

// toolSchemas holds the schemas of a request by their tools' names.
type toolSchemas map[string]toolSchema

func adaptSchema(raw json.RawMessage) toolSchema {
	adapted := toolSchema{aliases: map[string]string{}, originals: map[string]string{}}
	adapted.json = provider.AdaptSchema(raw, func(s provider.Schema, _ bool) { adapted.renameProperties(s) })
	return adapted
}

func (t toolSchema) renameProperties(s provider.Schema) {
	t.renameAll(s["required"])
	for _, keyword := range []string{"properties", "dependentRequired", "dependentSchemas", "dependencies"} {
		named, _ := s[keyword].(provider.Schema)
		for _, name := range slices.Collect(maps.Keys(named)) {
			value := named[name]
			t.renameAll(value)
			delete(named, name)
			named[t.acceptedName(name)] = value
		}
	}
}

// renameAll renames the properties in a value that is a list of names.
func (t toolSchema) renameAll(value any) {
	names, _ := value.([]any)
	for i := range names {
		if name, ok := names[i].(string); ok {
			names[i] = t.acceptedName(name)
		}
	}
}

// acceptedName returns the name, or records and returns its alias. The digest keeps an alias apart from every other key
// of an input, so that it can be restored at any depth without following the schema.
func (t toolSchema) acceptedName(name string) string {
	if acceptedProperty().MatchString(name) {
		return name
	}
	stem := strings.Trim(refusedCharacters().ReplaceAllString(name, "_"), "_")
	sum := sha256.Sum256([]byte(name))
	alias := fmt.Sprintf("%.*s_%x", maxAliasStem, stem, sum[:4])
	t.aliases[name] = alias
	t.originals[alias] = name
	return alias
}

// renameKeys replaces keys at every depth of a call's input. All other bytes stay, also those of a broken input.
func renameKeys(input json.RawMessage, names map[string]string) json.RawMessage {
	if len(names) == 0 {
		return input
	}
	var renamed []byte
	copied := 0
	for _, match := range jsonString().FindAllSubmatchIndex(input, -1) {
		start, end, isKey := match[2], match[3], match[4] >= 0
		if !isKey {
			continue
		}
		var key string
		if err := json.Unmarshal(input[start:end], &key); err != nil {
			continue
		}
		if name, ok := names[key]; ok {
			quoted, _ := json.Marshal(name) // A string always encodes.
			renamed = append(renamed, input[copied:start]...)
			renamed = append(renamed, quoted...)
			copied = end
		}
	}
	return append(renamed, input[copied:]...)
}
