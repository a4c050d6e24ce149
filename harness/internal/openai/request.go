package openai

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/access"
	"github.com/oharness/oharness-operator/harness/internal/protocol"
	"github.com/oharness/oharness-operator/harness/internal/service"
	"github.com/oharness/oharness-operator/internal/document"
)

const (
	// maxModelName bounds what each chunk repeats.
	maxModelName = 256
	// retryHeader counts the earlier attempts of OpenAI's own clients.
	retryHeader = "X-Stainless-Retry-Count"

	anyObject api.JSON = `{"type":"object"}`
)

// request has the fields that are used or refused. All others are ignored.
type request struct {
	Model         string         `json:"model"`
	Messages      []givenMessage `json:"messages"`
	Stream        bool           `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	ResponseFormat responseFormat    `json:"response_format"`
	Choices        int               `json:"n"`
	Tools          []json.RawMessage `json:"tools"`
	Functions      []json.RawMessage `json:"functions"`

	hasSchema bool
}

type responseFormat struct {
	Type       string `json:"type"`
	JSONSchema struct {
		Schema json.RawMessage `json:"schema"`
	} `json:"json_schema"`
}

func (r request) modelName() string { return cmp.Or(r.Model, modelID) }

func readRequest(r *http.Request, body []byte) (asked request, chat service.Chat, err error) {
	body = document.Text(body)
	asked, err = decodeRequest(body)
	if err != nil {
		return asked, chat, err
	}
	chat, err = chatOf(asked.Messages)
	if err != nil {
		return asked, chat, err
	}
	earlierAttempts, _ := strconv.Atoi(r.Header.Get(retryHeader)) // Other clients send none.
	chat.IsRetry = earlierAttempts > 0
	chat.Body = body
	chat.SessionID = r.Header.Get(sessionHeader)
	chat.Principal = access.PrincipalFrom(r.Context())
	chat.OutputSchema, err = asked.ResponseFormat.outputSchema()
	return asked, chat, err
}

func decodeRequest(body []byte) (asked request, err error) {
	if err := protocol.CheckValues[request](body); err != nil {
		return asked, err
	}
	err = json.Unmarshal(body, &asked)
	if misfit, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && misfit.Field != "" {
		return asked, invalid(misfit.Field, "%s has the wrong type", misfit.Field)
	}
	switch {
	case err != nil:
		return asked, api.CodeInvalidRequest.Errorf("the request body must be one JSON object")
	case len(asked.Tools) > 0:
		return asked, clientTools("tools")
	case len(asked.Functions) > 0:
		return asked, clientTools("functions")
	case asked.Choices < 0 || asked.Choices > 1:
		return asked, invalid("n", "n must be 1, since each choice would run the agent's tools again")
	case len(asked.Model) > maxModelName:
		return asked, invalid("model", "model has at most %d bytes", maxModelName)
	default:
		return asked, nil
	}
}

func clientTools(param string) error {
	return invalid(param, "this model is an agent that runs its own tools, and takes none of the client's; "+
		"turn off the client's tool calling")
}

func (f responseFormat) outputSchema() (api.JSON, error) {
	switch f.Type {
	case "", "text":
		return "", nil
	case "json_object":
		return anyObject, nil
	case "json_schema":
		schema := api.JSON(f.JSONSchema.Schema)
		if schema == "" || schema == "null" {
			return "", invalid("response_format", "response_format needs json_schema.schema")
		}
		return schema, nil
	default:
		return "", invalid("response_format", `response_format.type is "text", "json_object" or "json_schema"`)
	}
}
