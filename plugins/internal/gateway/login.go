package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/document"
	"github.com/oharness/oharness-operator/internal/origin"
)

const siteEnv = "OHARNESS_SITE_URL"

// Config is the part of a plugin's config that names a gateway and a login.
type Config struct {
	SiteURL   string        `json:"siteUrl"`
	Token     plugin.Secret `json:"token"`
	TokenFile string        `json:"tokenFile"`
}

// Validate checks the fields.
func (c *Config) Validate() error {
	switch {
	case c.SiteURL != "" && origin.Of(c.SiteURL) == "":
		return &plugin.FieldError{
			Field:   "siteUrl",
			Problem: "must be an http or https URL with no user, query or fragment",
		}
	case c.Token != "" && c.TokenFile != "":
		return &plugin.FieldError{Field: "token", Problem: "and tokenFile exclude each other"}
	case c.TokenFile != "" && !filepath.IsAbs(c.TokenFile):
		return &plugin.FieldError{Field: "tokenFile", Problem: "must be an absolute path"}
	}
	return nil
}

type login struct {
	site, origin string
	Config
}

// resolve picks the address, and then the first login that belongs to its origin. A login that names no address of its
// own belongs to the one in cloud.json or, with none there, to the one in the environment.
func resolve(own Config, home string) (login, error) {
	stored, err := readCloudFile(home)
	if err != nil {
		return login{}, err
	}
	site := strings.TrimRight(strings.TrimSpace(cmp.Or(os.Getenv(siteEnv), own.SiteURL, stored.SiteURL)), "/")
	found := login{site: site, origin: origin.Of(site)}
	if found.origin == "" {
		return found, errors.New("no usable Cloud address is set: give the Harness spec.cloud.siteURL, " +
			"or set siteUrl in the plugin's config or in cloud.json")
	}
	for _, candidate := range []Config{own, stored} {
		belongs := origin.Of(cmp.Or(candidate.SiteURL, stored.SiteURL, site)) == found.origin
		if belongs && (candidate.Token != "" || candidate.TokenFile != "") {
			found.Config = candidate
			return found, nil
		}
	}
	return found, errors.New("there is no login for this Cloud address: set token or tokenFile beside its siteUrl")
}

func readCloudFile(home string) (Config, error) {
	if home == "" {
		return Config{}, nil
	}
	data, err := os.ReadFile(filepath.Join(home, config.CloudFile)) //nolint:gosec // The home is the user's choice.
	if errors.Is(err, fs.ErrNotExist) {
		return Config{}, nil
	}
	var file config.Cloud
	if err == nil {
		err = document.Load(data, &file)
	}
	if file.Version > config.Version {
		err = fmt.Errorf("has format version %d, and this harness reads up to %d", file.Version, config.Version)
	}
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w", config.CloudFile, err)
	}
	return Config{SiteURL: file.SiteURL, Token: plugin.Secret(file.Token), TokenFile: file.TokenFile}, nil
}

// token reads a token file afresh, since the kubelet renews a projected one.
func (l login) token() (string, error) {
	data := []byte(l.Token)
	if l.TokenFile != "" {
		data, _ = os.ReadFile(l.TokenFile) // The error would quote the path, which is config.
	}
	if words := strings.Fields(string(document.Text(data))); len(words) == 1 {
		return words[0], nil
	}
	return "", errors.New("the Cloud login is unreadable, empty or more than one word")
}
