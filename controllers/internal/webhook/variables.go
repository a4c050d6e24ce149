package webhook

import (
	"bytes"
	"errors"
	"net/url"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

// ErrNotJSON is the error for a body that cannot be parsed.
var ErrNotJSON = errors.New("the body is not JSON")

// variables returns what expressions see of a verified request.
func (r Request) variables(kind v1.WebhookType) (map[string]any, error) {
	document := r.Body
	if kind == v1.WebhookGitHub && bytes.HasPrefix(document, []byte("payload=")) { // A form; the type is not signed.
		form, err := url.ParseQuery(string(document))
		if err != nil {
			return nil, ErrNotJSON
		}
		document = []byte(form.Get("payload"))
	}
	var body any
	if err := json.Unmarshal(document, &body); err != nil { // This parser keeps whole numbers whole.
		return nil, ErrNotJSON
	}
	headers := map[string]string{}
	for name, values := range r.Header {
		if lower := strings.ToLower(name); !isCredential(lower) {
			headers[lower] = strings.Join(values, ", ")
		}
	}
	return map[string]any{"body": body, "headers": headers}, nil
}

// isCredential reports whether a header must stay out of prompts.
func isCredential(header string) bool {
	switch header {
	case "authorization", "proxy-authorization", "cookie", "x-gitlab-token", "x-hub-signature", "x-hub-signature-256",
		"webhook-signature":
		return true
	default:
		return false
	}
}
