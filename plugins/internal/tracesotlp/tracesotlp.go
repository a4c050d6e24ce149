// Package tracesotlp is the plugin traces-otlp, which sends the spans of turns to an OpenTelemetry receiver. It writes
// OTLP/JSON itself, because the SDK and its exporter would make every harness larger.
package tracesotlp

import (
	"errors"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/oharness/oharness-operator/harness/plugin"
)

const tracesPath = "/v1/traces"

type config struct {
	// Endpoint is a secret, since a URL may hold a credential.
	Endpoint plugin.Secret            `json:"endpoint"`
	Headers  map[string]plugin.Secret `json:"headers"`
}

func (c *config) Validate() error {
	address, err := url.Parse(strings.TrimSpace(string(c.Endpoint)))
	if err != nil || address.Hostname() == "" || address.Scheme != "https" && address.Scheme != "http" {
		const problem = "must be the http or https URL of an OTLP/HTTP receiver, whose usual port is 4318"
		return &plugin.FieldError{Field: "endpoint", Problem: problem}
	}
	if !strings.HasSuffix(address.Path, tracesPath) {
		address = address.JoinPath(tracesPath)
	}
	c.Endpoint = plugin.Secret(address.String())
	for name, value := range c.Headers {
		text := strings.TrimSpace(string(value))
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(text) {
			return &plugin.FieldError{Field: "headers", Problem: "must map names of headers to values of one line"}
		}
		c.Headers[name] = plugin.Secret(text)
	}
	return nil
}

// Plugin returns traces-otlp.
func Plugin() plugin.Plugin {
	return plugin.Define("traces-otlp", "1.0.0", func(r *plugin.Registrar, c config) error {
		e := newExporter(c, r.Logger())
		return errors.Join(r.OnDispose(e.close), r.OnStart(e.start), r.SpanSink(e.add))
	})
}
