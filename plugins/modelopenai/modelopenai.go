// Package modelopenai is the plugin model-openai: providers for OpenAI's Responses and Chat Completions APIs, and
// for the many servers that speak one of them.
package modelopenai

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins/internal/platform"
	"github.com/oharness/oharness-operator/plugins/internal/provider"
)

const (
	apiChat      = "chat"
	apiResponses = "responses"
	maxCallID    = 40
)

// Plugin returns model-openai. It reads no OPENAI_ variable of the environment.
func Plugin() plugin.Plugin {
	p := plugin.Define("model-openai", "1.0.0", func(r *plugin.Registrar, c config) error {
		var err error
		for _, id := range slices.Sorted(maps.Keys(c.byID)) {
			err = errors.Join(err, c.byID[id].register(r, id))
		}
		return err
	})
	p.SetUpInCheck = true
	return p
}

func (s server) register(r *plugin.Registrar, id string) error {
	stream := responsesAPI{newEncoder(itemsOf, responsesToolOf)}.stream
	routes := provider.Routes{Models: "models", Call: "responses", Header: headerFor}
	if s.API == apiChat {
		routes.Call = "chat/completions"
		stream = (&chatAPI{encoder: newEncoder(chatMessagesOf, chatToolOf)}).stream
	}
	cloudAPI := platform.API{AzureKeyHeader: "Api-Key", AzureScope: "https://cognitiveservices.azure.com/.default"}
	return s.Register(r, id, "https://api.openai.com/v1/", cloudAPI, routes, stream)
}

func headerFor(key plugin.Secret) http.Header {
	if key == "" {
		return http.Header{}
	}
	return http.Header{"Authorization": {"Bearer " + string(key)}}
}

// post sends a request once. The caller finishes the response.
func post(
	ctx context.Context, at provider.Endpoint, key plugin.Secret, path string, body []byte,
) (*http.Response, error) {
	return at.Post(ctx, rootOf(at.Platform)+path, headerFor(key), body)
}

// rootOf returns where the API lies on a cloud's server.
func rootOf(cloud platform.Config) string {
	switch cloud.Platform {
	case platform.Bedrock:
		return "openai/v1/"
	case platform.Vertex:
		return cloud.VertexPath() + "endpoints/openapi/"
	default:
		return ""
	}
}

func callID(id string) string {
	return provider.CallID(id, func(id string) bool { return len(id) <= maxCallID })
}

// resultText marks an error in words, since neither API has a flag for it.
func resultText(result plugin.ToolResult) string {
	if result.IsError {
		return "Error: " + result.Text
	}
	return result.Text
}

type function struct {
	Type        string          `json:"type,omitempty"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
	Strict      *bool           `json:"strict,omitempty"`
}
