package provider

import (
	"net/http"
	"strings"
	"unicode"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins/internal/platform"
)

// Headers are added to requests.
type Headers map[string]plugin.Secret

const headerNameCharacters = "abcdefghijklmnopqrstuvwxyz0123456789!#$%&'*+-.^_`|~"

func (h Headers) validate(cloud string) error {
	seen := map[string]bool{}
	for name, value := range h {
		h[name] = plugin.Secret(strings.TrimSpace(string(value)))
		lower := strings.ToLower(name)
		switch {
		case !consistsOf(lower, headerNameCharacters) || len(lower) != len(name) || seen[lower]:
			return &plugin.FieldError{Field: "headers", Problem: "need a valid name of their own each"}
		case strings.ContainsFunc(string(h[name]), unicode.IsControl):
			return &plugin.FieldError{Field: "headers", Problem: "need values of one line"}
		case isOwnHeader(lower),
			cloud != "" && (lower == "authorization" || lower == "x-api-key" || lower == "api-key"):
			return &plugin.FieldError{Field: "headers", Problem: "cannot replace " + lower}
		case cloud == platform.Bedrock && lower == "anthropic-beta":
			const problem = "cannot name betas on Bedrock; set anthropic_beta in a model's body"
			return &plugin.FieldError{Field: "headers", Problem: problem}
		}
		seen[lower] = true
	}
	return nil
}

func isOwnHeader(name string) bool {
	switch name {
	case "host", "connection", "transfer-encoding", "content-length", "content-type", "content-encoding",
		"accept-encoding", "anthropic-version":
		return true
	}
	return false
}

// signIn reports whether a header's name says that it holds a credential.
func (h Headers) signIn() bool {
	for name := range h {
		name = strings.ToLower(name)
		if strings.Contains(name, "auth") || strings.Contains(name, "key") || strings.Contains(name, "token") {
			return true
		}
	}
	return false
}

func (h Headers) addTo(request *http.Request) {
	for name, value := range h {
		request.Header.Set(name, string(value))
	}
}

// secrets leaves out the names of betas, since they are made of words that a useful error has too.
func (h Headers) secrets() (secrets []string) {
	for name, value := range h {
		if len(value) >= minQuerySecret && !strings.EqualFold(name, "anthropic-beta") {
			secrets = append(secrets, string(value))
		}
	}
	return secrets
}
