package provider

import (
	"errors"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/lazy"
	"github.com/oharness/oharness-operator/plugins/internal/platform"
)

// Config is the part of a provider's config that all have.
type Config struct {
	platform.Config
	APIKey  plugin.Secret `json:"apiKey"`
	BaseURL plugin.Secret `json:"baseURL"`
	Headers Headers       `json:"headers"`
	Models  []Model       `json:"models"`
}

var headerValue = lazy.Regexp(`^[!-~]*$`)

// Validate trims what was pasted around the key and the URL, and checks the fields. fieldsOf says what a model's
// options become in the provider's API.
func (c *Config) Validate(fieldsOf func(Model) (Fields, error)) error {
	c.APIKey = plugin.Secret(strings.TrimSpace(string(c.APIKey)))
	c.BaseURL = plugin.Secret(strings.TrimSpace(string(c.BaseURL)))
	if !headerValue().MatchString(string(c.APIKey)) {
		return &plugin.FieldError{Field: "apiKey", Problem: "must be one word of ASCII characters"}
	}
	base, err := url.Parse(string(c.BaseURL))
	if c.BaseURL != "" && (err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https") {
		return &plugin.FieldError{Field: "baseURL", Problem: "must be an http or https URL"}
	}
	if err := c.Config.Validate(c.BaseURL != "", c.APIKey != ""); err != nil {
		return err
	}
	if err := c.Headers.validate(c.Platform); err != nil {
		return err
	}
	return c.validateModels(fieldsOf)
}

// ByID validates the providers of a plugin's config and returns them by id. The config's top-level fields are the
// provider topID, which is left out if they are all empty and there are others.
func ByID[P any](topID string, top P, others map[string]P, validate func(*P) error) (map[string]P, error) {
	all := map[string]P{}
	if len(others) == 0 || !reflect.ValueOf(top).IsZero() {
		if err := validate(&top); err != nil {
			return nil, err
		}
		all[topID] = top
	}
	for _, id := range slices.Sorted(maps.Keys(others)) {
		if !consistsOf(id, "abcdefghijklmnopqrstuvwxyz0123456789._-") || len(id) > maxIDLength {
			const problem = `need ids of 1 to 63 characters from a-z, 0-9, ".", "_" and "-"`
			return nil, &plugin.FieldError{Field: "providers", Problem: problem}
		}
		if _, taken := all[id]; taken {
			return nil, &plugin.FieldError{Field: "providers." + id, Problem: "is also set by the top-level fields"}
		}
		other := others[id]
		if err := validate(&other); err != nil {
			return nil, below("providers."+id, err)
		}
		all[id] = other
	}
	return all, nil
}

const maxIDLength = 63

// consistsOf says whether text has some of the characters, and no others.
func consistsOf(text, characters string) bool {
	return text != "" && strings.Trim(text, characters) == ""
}

// below puts a path before the field that an error names.
func below(path string, err error) error {
	if fieldErr, ok := errors.AsType[*plugin.FieldError](err); ok {
		return &plugin.FieldError{Field: path + "." + fieldErr.Field, Problem: fieldErr.Problem}
	}
	return err
}
