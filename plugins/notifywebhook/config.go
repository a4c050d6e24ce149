package notifywebhook

import (
	"net/url"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpguts"

	"github.com/oharness/oharness-operator/harness/plugin"
)

// eventQuestion is the one event that is not the state in which a turn ended.
const eventQuestion = "question"

type config struct {
	// URL is a secret, since for Slack it is the whole credential.
	URL     plugin.Secret            `json:"url"`
	Headers map[string]plugin.Secret `json:"headers"`
	Events  []string                 `json:"events"`
	Name    string                   `json:"name"`
	Details bool                     `json:"details"`
}

func (c *config) Validate() error {
	c.URL = plugin.Secret(strings.TrimSpace(string(c.URL)))
	address, err := url.Parse(string(c.URL))
	if err != nil || address.Hostname() == "" || address.Scheme != "https" && address.Scheme != "http" {
		return &plugin.FieldError{Field: "url", Problem: "must be an http or https URL"}
	}
	for name, value := range c.Headers {
		text := strings.TrimSpace(string(value))
		if !httpguts.ValidHeaderFieldName(name) || strings.ContainsFunc(text, unicode.IsControl) {
			return &plugin.FieldError{Field: "headers", Problem: "must map names of headers to values of one line"}
		}
		c.Headers[name] = plugin.Secret(text)
	}
	known := []string{eventQuestion, "completed", "failed", "cancelled", "interrupted"}
	if c.Events == nil {
		c.Events = known
	}
	isUnknown := func(event string) bool { return !slices.Contains(known, event) }
	if len(c.Events) == 0 || slices.ContainsFunc(c.Events, isUnknown) {
		return &plugin.FieldError{Field: "events", Problem: "must list some of " + strings.Join(known, ", ")}
	}
	return nil
}
