// Package modelopenai is the plugin model-openai: the provider "openai", for OpenAI's Responses and Chat Completions
// APIs and the many servers that speak one of them.
package modelopenai

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins/internal/provider"
)

const (
	apiChat      = "chat"
	apiResponses = "responses"
	maxCallID    = 40
)

type config struct {
	provider.Config
	API string `json:"api"`
}

func (c *config) Validate() error {
	if c.API != "" && c.API != apiChat && c.API != apiResponses {
		return &plugin.FieldError{Field: "api", Problem: `must be "chat" or "responses"`}
	}
	return c.Config.Validate()
}

// Plugin returns model-openai. It reads no OPENAI_ variable of the environment.
func Plugin() plugin.Plugin {
	return plugin.Define("model-openai", "1.0.0", func(r *plugin.Registrar, c config) error {
		stream := responsesAPI{newEncoder(itemsOf)}.stream
		if c.API == apiChat || c.API == "" && c.BaseURL != "" {
			stream = (&chatAPI{encoder: newEncoder(chatMessagesOf)}).stream
		}
		return c.Register(r, "openai", "https://api.openai.com/v1/", stream)
	})
}

// post sends a request once. The caller finishes the response.
func post(
	ctx context.Context, at provider.Endpoint, key plugin.Secret, path string, body []byte,
) (*http.Response, error) {
	client := openai.Client{Options: []option.RequestOption{
		option.WithBaseURL(at.BaseURL), option.WithHTTPClient(at.Client),
		option.WithMaxRetries(0), option.WithMiddleware(provider.Check),
	}}
	if key != "" {
		client.Options = append(client.Options, option.WithAPIKey(string(key)))
	}
	var response *http.Response
	content := option.WithRequestBody("application/json", bytes.NewBuffer(body))
	err := client.Post(ctx, at.Path(path), nil, &response, content)
	return response, err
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
