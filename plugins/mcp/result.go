package mcp

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// resultText gives the model a result's content, and its structured content unless the text says the same.
func resultText(result *sdk.CallToolResult) string {
	var parts []string
	for _, content := range result.Content {
		parts = append(parts, contentText(content))
	}
	if result.StructuredContent != nil && !repeatsData(parts, result.StructuredContent) {
		parts = append(parts, encodeJSON(result.StructuredContent))
	}
	return strings.Join(parts, "\n")
}

func contentText(content sdk.Content) string {
	const leftOut = "[content that is not text was left out]"
	switch content := content.(type) {
	case *sdk.TextContent:
		return content.Text
	case *sdk.ResourceLink:
		return content.URI
	case *sdk.EmbeddedResource:
		if content.Resource != nil {
			return cmp.Or(content.Resource.Text, leftOut)
		}
	}
	return leftOut
}

// repeatsData reports whether a part is the data, or the only value in it: SDKs wrap a plain result in an object.
func repeatsData(parts []string, data any) bool {
	forms := []any{data}
	if object, ok := data.(map[string]any); ok && len(object) == 1 {
		forms = append(forms, cmp.Or(object["result"], object["content"], data))
	}
	return slices.ContainsFunc(parts, func(part string) bool {
		var decoded any
		isJSON := json.Unmarshal([]byte(part), &decoded) == nil
		return slices.ContainsFunc(forms, func(form any) bool {
			return form == part || isJSON && reflect.DeepEqual(form, decoded)
		})
	})
}

// encodeJSON leaves "<", ">" and "&" as they are.
func encodeJSON(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It came as JSON.
	return strings.TrimSuffix(text.String(), "\n")
}
