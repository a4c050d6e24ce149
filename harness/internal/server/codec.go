package server

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/protocol"
	"github.com/oharness/oharness-operator/internal/document"
)

// readBody decodes a JSON body strictly. An empty body is the empty object.
func readBody[T any](w http.ResponseWriter, r *http.Request) (body T, err error) {
	data, err := protocol.ReadBody(w, r)
	if err != nil {
		return body, err
	}
	return decodeBody[T](data)
}

func decodeBody[T any](data []byte) (body T, err error) {
	data = bytes.TrimSpace(document.Text(data))
	switch {
	case len(data) == 0:
		return body, nil
	case data[0] != '{' || !json.Valid(data):
		return body, api.CodeInvalidRequest.Errorf("the request body must be one JSON object")
	}
	if err := protocol.CheckValues[T](data); err != nil {
		return body, err
	}
	if fault := document.Decode(data, &body); fault != nil {
		return body, api.CodeInvalidRequest.Errorf("in the request body, %v", fault)
	}
	return body, nil
}

func limitOf(r *http.Request) (int, error) { return positiveParameter(r, "limit", "the limit") }

// positiveParameter returns zero for one that is absent.
func positiveParameter(r *http.Request, name, inWords string) (int, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return 0, nil
	}
	number, err := strconv.Atoi(text)
	if err != nil || number < 1 {
		return 0, api.CodeInvalidRequest.Errorf("%s must be a positive number", inWords)
	}
	return number, nil
}

func accepts(r *http.Request, mediaType string) bool {
	return strings.Contains(strings.ToLower(strings.Join(r.Header.Values("Accept"), ",")), mediaType)
}

// reply writes the value, unless there is an error, which it returns.
func reply[T any](w http.ResponseWriter, status int, value T, err error) error {
	if err == nil {
		protocol.WriteJSON(w, status, value)
	}
	return err
}

func replyEmpty(w http.ResponseWriter, err error) error {
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}

func writeError(w http.ResponseWriter, err error) {
	refusal, status := protocol.Refusal(w.Header(), err)
	protocol.WriteJSON(w, status, api.ErrorReply{Error: refusal})
}
