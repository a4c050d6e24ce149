package mcp

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/oharness/oharness-operator/harness/plugin"
)

// resultText gives the model a result's content, and its structured content unless the text says the same.
func resultText(result *sdk.CallToolResult) string {
	var parts []string
	for _, content := range result.Content {
		if _, isImage := imageOf(content); isImage && !result.IsError {
			parts = append(parts, "[image]")
			continue
		}
		parts = append(parts, contentText(content))
	}
	if result.StructuredContent != nil && !repeatsData(parts, result.StructuredContent) {
		parts = append(parts, encodeJSON(result.StructuredContent))
	}
	return strings.Join(parts, "\n")
}

// resultImages is nil for a result that has none.
func resultImages(result *sdk.CallToolResult) *plugin.Images {
	var images plugin.Images
	for _, content := range result.Content {
		if image, isImage := imageOf(content); isImage {
			images = append(images, image)
		}
	}
	if images == nil {
		return nil
	}
	return &images
}

func imageOf(content sdk.Content) (image plugin.Image, isImage bool) {
	switch content := content.(type) {
	case *sdk.ImageContent:
		return plugin.Image{MediaType: content.MIMEType, Data: content.Data}, true
	case *sdk.EmbeddedResource:
		if file := content.Resource; file != nil && len(file.Blob) > 0 && strings.HasPrefix(file.MIMEType, "image/") {
			return plugin.Image{MediaType: file.MIMEType, Data: file.Blob}, true
		}
	}
	return plugin.Image{}, false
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
