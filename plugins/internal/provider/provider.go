// Package provider holds what the built-in model providers share: their config, the encoding of a conversation, the
// adapting of schemas, and the errors of a failed call.
//
// The vendors' SDKs send the requests and split the streams into events. The bodies and events are the providers' own
// small types. The SDKs' types take several times as long to encode and to decode, and misread what compatible servers
// send, such as content that is a list of parts. test/providers has the benchmarks.
package provider

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/oharness/oharness-operator/harness/plugin"
)

const maxIdleConnections = 64

// Config is the part of a provider's config that all have.
type Config struct {
	APIKey  plugin.Secret  `json:"apiKey"`
	BaseURL plugin.Secret  `json:"baseURL"`
	Models  []plugin.Model `json:"models"`
}

var headerValue = regexp.MustCompile(`^[!-~]*$`)

// Validate trims what was pasted around the key and the URL, and checks the fields.
func (c *Config) Validate() error {
	c.APIKey = plugin.Secret(strings.TrimSpace(string(c.APIKey)))
	c.BaseURL = plugin.Secret(strings.TrimSpace(string(c.BaseURL)))
	if !headerValue.MatchString(string(c.APIKey)) {
		return &plugin.FieldError{Field: "apiKey", Problem: "must be one word of ASCII characters"}
	}
	base, err := url.Parse(string(c.BaseURL))
	if c.BaseURL != "" && (err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https") {
		return &plugin.FieldError{Field: "baseURL", Problem: "must be an http or https URL"}
	}
	seen := map[string]bool{}
	for _, model := range c.Models {
		if model.ID == "" || seen[model.ID] || model.ContextWindow < 0 {
			const problem = "need an id of their own each, and no negative contextWindow"
			return &plugin.FieldError{Field: "models", Problem: problem}
		}
		seen[model.ID] = true
	}
	return nil
}

// Endpoint is the server of one provider.
type Endpoint struct {
	BaseURL string
	Client  *http.Client
}

// Path adds the query of the base URL to a path below it, since the SDKs drop that query.
func (e Endpoint) Path(path string) string {
	base, err := url.Parse(e.BaseURL)
	if err != nil || base.RawQuery == "" {
		return path
	}
	return path + "?" + base.RawQuery
}

// Stream makes one model call at an endpoint.
type Stream func(context.Context, Endpoint, plugin.ModelRequest, func(plugin.Delta)) (plugin.Reply, error)

// Register adds the provider. Without a key it adds no auth provider, so that another plugin can.
func (c *Config) Register(r *plugin.Registrar, id, vendorURL string, stream Stream) error {
	endpoint := Endpoint{BaseURL: cmp.Or(string(c.BaseURL), vendorURL), Client: newClient()}
	needsKey := c.BaseURL == "" // The vendor's own server answers nobody without one.
	call := func(ctx context.Context, request plugin.ModelRequest, emit func(plugin.Delta)) (plugin.Reply, error) {
		if request.Credential == "" && needsKey {
			message := "provider " + id + " has no key; set apiKey in its plugin's config"
			return plugin.Reply{}, &plugin.ModelError{Kind: plugin.ModelUnauthorized, Message: message}
		}
		reply, err := stream(ctx, endpoint, request, emit)
		if err != nil {
			return plugin.Reply{}, toModelError(err, secretsOf(endpoint.BaseURL, request.Credential))
		}
		return reply, nil
	}
	err := r.OnDispose(func(context.Context) error {
		endpoint.Client.CloseIdleConnections()
		return nil
	})
	models := plugin.ModelProvider{ID: id, Models: c.Models, AnyModel: true, Stream: call}
	err = errors.Join(err, r.ModelProvider(models))
	if key := c.APIKey; key != "" {
		credential := func(context.Context, plugin.CredentialStore) (plugin.Secret, error) { return key, nil }
		err = errors.Join(err, r.AuthProvider(plugin.AuthProvider{Provider: id, Credential: credential}))
	}
	return err
}

func newClient() *http.Client {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true}
	if standard, ok := http.DefaultTransport.(*http.Transport); ok {
		transport = standard.Clone()
	}
	transport.MaxIdleConnsPerHost = maxIdleConnections
	return &http.Client{
		Transport: transport,
		// A redirect would carry the key to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// CallID returns id if a provider accepts it, and else a stand-in that is the same for the call and for its result.
func CallID(id string, accepted func(string) bool) string {
	if accepted(id) {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	return "call_" + hex.EncodeToString(sum[:12])
}
