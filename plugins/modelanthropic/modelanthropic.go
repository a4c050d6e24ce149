// Package modelanthropic is the plugin model-anthropic: providers for Anthropic's Messages API.
package modelanthropic

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins/internal/platform"
	"github.com/oharness/oharness-operator/plugins/internal/provider"
)

const (
	defaultMaxOutputTokens = 16_000
	// apiVersion is the one that this package's types, its recorded replies and compatible servers follow.
	apiVersion = "2023-06-01"
)

// Plugin returns model-anthropic. It reads no ANTHROPIC_ variable of the environment.
func Plugin() plugin.Plugin {
	p := plugin.Define("model-anthropic", "1.0.0", func(r *plugin.Registrar, c config) error {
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
	messages := messagesAPI{
		maxTokens: s.MaxOutputTokens,
		memo:      provider.NewMemo[*conversation](),
		schemas:   provider.NewSchemaCache(adaptSchema),
	}
	cloudAPI := platform.API{AzureKeyHeader: "X-Api-Key", AzureScope: "https://ai.azure.com/.default"}
	routes := provider.Routes{Models: "v1/models", Call: "v1/messages", Header: headerFor}
	return s.Register(r, id, "https://api.anthropic.com/", cloudAPI, routes, messages.stream)
}

func headerFor(key plugin.Secret) http.Header {
	header := http.Header{"Anthropic-Version": {apiVersion}}
	if key != "" {
		header.Set("X-Api-Key", string(key))
	}
	return header
}

type messagesAPI struct {
	maxTokens int
	memo      provider.Memo[*conversation]
	schemas   provider.SchemaCache[toolSchema]
}

func (m messagesAPI) stream(
	ctx context.Context, at provider.Endpoint, request plugin.ModelRequest, emit func(plugin.Delta),
) (plugin.Reply, error) {
	schemas := make(toolSchemas, len(request.Tools))
	for _, spec := range request.Tools {
		schemas[spec.Name] = m.schemas.Get(spec.InputSchema)
	}
	body, prefix, err := m.encode(at, request, schemas)
	if err != nil {
		return plugin.Reply{}, err
	}
	header := headerFor(request.Credential)
	if versionInBody(at.Platform) != "" {
		header.Del("Anthropic-Version")
	}
	response, err := at.Post(ctx, pathOf(at.Platform, request.Model), header, body)
	if err != nil {
		return plugin.Reply{}, err
	}
	defer provider.Finish(response)
	reply, err := readReply(response, prefix, emit)
	for i, call := range reply.Calls {
		reply.Calls[i].Input = renameKeys(call.Input, schemas[call.Name].originals)
	}
	return reply, err
}
