package module

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/oharness/oharness-operator/harness/plugin"
)

// errorData says which of the contract's errors a JSON-RPC error stands for.
type errorData struct {
	Type         string                `json:"type"`
	Field        string                `json:"field,omitempty"`
	Kind         plugin.ModelErrorKind `json:"kind,omitempty"`
	RetryAfterMS int64                 `json:"retryAfterMs,omitempty"`
	NoSuchModel  bool                  `json:"noSuchModel,omitempty"`
}

// The values of errorData.Type, beside the keys of connectErrors.
const (
	typeField = "field"
	typeModel = "model"
	typeInput = "input"
)

// codeServerError is JSON-RPC's code for an error that the implementation defines.
const codeServerError = -32000

var connectErrors = map[string]error{
	"unattended": plugin.ErrUnattended,
	"declined":   plugin.ErrDeclined,
	"timeout":    plugin.ErrConnectTimeout,
}

func encodeError(err error) *jsonrpc2.Error {
	wire := &jsonrpc2.Error{Code: codeServerError, Message: err.Error()}
	var data errorData
	if field, ok := errors.AsType[*plugin.FieldError](err); ok {
		wire.Message = field.Problem
		data = errorData{Type: typeField, Field: field.Field}
	} else if model, ok := errors.AsType[*plugin.ModelError](err); ok {
		wire.Message = model.Message
		data = errorData{
			Type: typeModel, Kind: model.Kind, RetryAfterMS: model.RetryAfter.Milliseconds(),
			NoSuchModel: model.NoSuchModel,
		}
	} else if input, ok := errors.AsType[*plugin.InputError](err); ok {
		wire.Message = input.Message
		data = errorData{Type: typeInput}
	}
	for name, known := range connectErrors {
		if err == known { //nolint:errorlint // A wrapped one is sent as text, to keep its message.
			data.Type = name
		}
	}
	if data.Type != "" {
		wire.SetError(data)
	}
	return wire
}

func decodeError(wire *jsonrpc2.Error) error {
	var data errorData
	if wire.Data != nil {
		_ = json.Unmarshal(*wire.Data, &data) // Other data leaves a plain error.
	}
	switch {
	case wire.Code == jsonrpc2.CodeMethodNotFound:
		return errNoMethod
	case data.Type == typeField:
		return &plugin.FieldError{Field: data.Field, Problem: wire.Message}
	case data.Type == typeModel:
		retryAfter := time.Duration(data.RetryAfterMS) * time.Millisecond
		return &plugin.ModelError{
			Kind: data.Kind, Message: wire.Message, RetryAfter: retryAfter, NoSuchModel: data.NoSuchModel,
		}
	case data.Type == typeInput:
		return &plugin.InputError{Message: wire.Message}
	case connectErrors[data.Type] != nil:
		return connectErrors[data.Type]
	default:
		return errors.New(wire.Message)
	}
}
