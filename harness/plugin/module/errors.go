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
}

var connectErrors = map[string]error{"unattended": plugin.ErrUnattended, "declined": plugin.ErrDeclined, "timeout": plugin.ErrConnectTimeout}

func encodeError(err error) *jsonrpc2.Error {
	wire, data := &jsonrpc2.Error{Code: -32000, Message: err.Error()}, errorData{}
	if field, ok := errors.AsType[*plugin.FieldError](err); ok {
		wire.Message, data = field.Problem, errorData{Type: "field", Field: field.Field}
	} else if model, ok := errors.AsType[*plugin.ModelError](err); ok {
		wire.Message, data = model.Message, errorData{Type: "model", Kind: model.Kind, RetryAfterMS: model.RetryAfter.Milliseconds()}
	} else if input, ok := errors.AsType[*plugin.InputError](err); ok {
		wire.Message, data = input.Message, errorData{Type: "input"}
	}
	for name, known := range connectErrors {
		if err == known { //nolint:errorlint // One that is wrapped has more to say, and crosses as text.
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
	case data.Type == "field":
		return &plugin.FieldError{Field: data.Field, Problem: wire.Message}
	case data.Type == "model":
		return &plugin.ModelError{Kind: data.Kind, Message: wire.Message, RetryAfter: time.Duration(data.RetryAfterMS) * time.Millisecond}
	case data.Type == "input":
		return &plugin.InputError{Message: wire.Message}
	case connectErrors[data.Type] != nil:
		return connectErrors[data.Type]
	default:
		return errors.New(wire.Message)
	}
}
