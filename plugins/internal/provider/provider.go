// Package provider holds what the built-in model providers share: their config, the encoding of a conversation, the
// adapting of schemas, and the errors of a failed call.
//
// Requests and events are the providers' own small types. Those of the vendors' SDKs take several times as long to
// encode and to decode, and misread what compatible servers send, such as content that is a list of parts.
// test/providers has the benchmarks. The SDKs' clients register all those types at start, so that importing them adds
// 20 MB to the program.
package provider

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/limit"
	"github.com/oharness/oharness-operator/plugins/internal/platform"
)

const maxIdleConnections = 64

// Endpoint is the server of one provider.
type Endpoint struct {
	BaseURL string
	Client  *http.Client
	// Model has the options of the model that is being called. It is empty for one that the config does not list.
	Model Model
	// Platform is empty for a server that is not a cloud's.
	Platform platform.Config

	headers Headers
	// cloud is nil without a platform, and key is the credential of this call.
	cloud *platform.Cloud
	key   plugin.Secret
}

// Post sends JSON, once, to a path below the base URL. The caller hands the response to [Finish].
func (e Endpoint) Post(ctx context.Context, path string, header http.Header, body []byte) (*http.Response, error) {
	return e.send(ctx, http.MethodPost, path, header, body)
}

// send adds the configured headers, and authorizes a request to a cloud. The path is already escaped.
func (e Endpoint) send(
	ctx context.Context, method, path string, header http.Header, body []byte,
) (*http.Response, error) {
	base, err := url.Parse(e.BaseURL)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, method, base.JoinPath(path).String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header
	header.Set("Content-Type", "application/json")
	header.Set("Accept", "application/json")
	header.Set("User-Agent", "oharness") // Some gateways refuse Go's default.
	e.headers.addTo(request)
	e.Model.Headers.addTo(request)
	if e.cloud == nil {
		return check(e.Client.Do(request))
	}
	return check(e.cloud.Send(request, e.key, e.Client.Do))
}

// modelError returns what a user may see of a call's error.
func (e Endpoint) modelError(err error, model string) error {
	if failedSignIn, ok := errors.AsType[*plugin.ModelError](err); ok {
		return failedSignIn
	}
	if errors.Is(err, limit.ErrReplyTooLarge) {
		return limit.ErrReplyTooLarge
	}
	secrets := slices.Concat(secretsOf(e.BaseURL, e.key), e.headers.secrets(), e.Model.secrets)
	if e.cloud == nil {
		return toModelError(err, model, secrets)
	}
	if fault, ok := errors.AsType[*Fault](err); ok && fault.kind() == plugin.ModelUnauthorized {
		const format = "%s refused the key or identity (HTTP %d); check it, and that it may call this model"
		message := fmt.Sprintf(format, e.Platform.Platform, fault.httpStatus())
		return &plugin.ModelError{Kind: plugin.ModelUnauthorized, Message: message}
	}
	return toModelError(err, model, append(secrets, e.cloud.Secrets()...))
}

// Stream makes one model call at an endpoint.
type Stream func(context.Context, Endpoint, plugin.ModelRequest, func(plugin.Delta)) (plugin.Reply, error)

// Register adds the provider. Without a key it adds no auth provider, so that another plugin can.
func (c *Config) Register(
	r *plugin.Registrar, id, vendorURL string, cloudAPI platform.API, routes Routes, stream Stream,
) error {
	transport := newTransport()
	endpoint := Endpoint{
		BaseURL: cmp.Or(string(c.BaseURL), c.Server(), vendorURL), Client: newClient(transport),
		Platform: c.Config, headers: c.Headers, cloud: c.Open(cloudAPI, transport),
	}
	var offered []plugin.Model
	options := map[string]Model{}
	for _, model := range c.Models {
		offered = append(offered, model.Model)
		options[model.ID] = model
	}
	needsKey := c.BaseURL == "" && c.Platform == "" // The vendor's own server answers nobody without one.
	call := func(ctx context.Context, request plugin.ModelRequest, emit func(plugin.Delta)) (plugin.Reply, error) {
		if request.Credential == "" && needsKey {
			message := "provider " + id + " has no key; set apiKey in its plugin's config"
			return plugin.Reply{}, &plugin.ModelError{Kind: plugin.ModelUnauthorized, Message: message}
		}
		at := endpoint
		at.Model = options[request.Model]
		at.key = request.Credential
		reply, err := stream(ctx, at, request, emit)
		if err != nil {
			return plugin.Reply{}, at.modelError(err, request.Model)
		}
		return reply, nil
	}
	verify := func(ctx context.Context, model string, key plugin.Secret) plugin.ModelVerdict {
		if key == "" && needsKey {
			return plugin.ModelKeyMissing
		}
		if endpoint.cloud != nil {
			return signIn(ctx, endpoint.cloud, key)
		}
		at := endpoint
		at.Model = options[model]
		return question{at: at, routes: routes, model: model, key: key}.ask(ctx)
	}
	err := r.OnDispose(func(context.Context) error {
		endpoint.Client.CloseIdleConnections()
		return nil
	})
	models := plugin.ModelProvider{
		ID: id, Models: offered, AnyModel: true, TakesImages: true, Stream: call, Check: verify, KeyField: c.keyField(),
	}
	err = errors.Join(err, r.ModelProvider(models))
	if key := c.APIKey; key != "" {
		credential := func(context.Context, plugin.CredentialStore) (plugin.Secret, error) { return key, nil }
		err = errors.Join(err, r.AuthProvider(plugin.AuthProvider{Provider: id, Credential: credential}))
	}
	return err
}

func newTransport() *http.Transport {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true}
	if standard, ok := http.DefaultTransport.(*http.Transport); ok {
		transport = standard.Clone()
	}
	transport.MaxIdleConnsPerHost = maxIdleConnections
	return transport
}

func newClient(transport *http.Transport) *http.Client {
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
