package modelopenai

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/oharness/oharness-operator/internal/lazy"
	"github.com/oharness/oharness-operator/plugins/internal/provider"
)

// refusedSyntax finds what OpenAI's dialect of patterns lacks: Unicode classes and escapes, \0 and named groups.
var refusedSyntax = lazy.Regexp(`\\[pPu]\{|\\0|\(\?<\w`)

// adaptSchema returns a schema that OpenAI takes. One that it does not take fails the whole request.
func adaptSchema(raw json.RawMessage) json.RawMessage {
	return provider.AdaptSchema(raw, adaptSubschema)
}

func adaptSubschema(s provider.Schema, isRoot bool) {
	if isRoot {
		delete(s, "enum")
		delete(s, "const")
		delete(s, "not")
	}
	if hasType(s, "object") && s["properties"] == nil {
		s["properties"] = provider.Schema{}
		if !isRoot && s["additionalProperties"] == nil {
			s["additionalProperties"] = true // An empty list of properties must not read as an empty object.
		}
	}
	properties, _ := s["properties"].(provider.Schema)
	maps.DeleteFunc(properties, func(_ string, property any) bool { return property == false })
	if s["items"] == false {
		tuple, _ := s["prefixItems"].([]any)
		s["items"] = provider.Schema{}
		s["maxItems"] = json.Number(strconv.Itoa(len(tuple)))
	}
	if hasType(s, "array") && s["items"] == nil {
		s["items"] = provider.Schema{}
	}
	provider.ReplaceBooleans(s)
	if pattern, _ := s["pattern"].(string); refusedSyntax().MatchString(pattern) {
		delete(s, "pattern")
	}
}

func hasType(s provider.Schema, name string) bool {
	types, _ := s["type"].([]any)
	return s["type"] == name || slices.Contains(types, any(name))
}
