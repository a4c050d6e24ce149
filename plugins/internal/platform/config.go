// Package platform reaches models through Azure, Bedrock and Vertex: it finds their servers, signs in, and authorizes
// requests. It reads the environment or asks a token service only when a request needs a credential.
package platform

import (
	"net/http"
	"strings"

	"golang.org/x/oauth2/google"

	"github.com/oharness/oharness-operator/harness/plugin"
)

// The platforms.
const (
	Azure   = "azure"
	Bedrock = "bedrock"
	Vertex  = "vertex"
)

// Config is the part of a provider's config that chooses a cloud.
type Config struct {
	Platform          string        `json:"platform"`
	Region            string        `json:"region"`
	Project           string        `json:"project"`
	AccessKeyID       plugin.Secret `json:"accessKeyId"`
	SecretAccessKey   plugin.Secret `json:"secretAccessKey"`
	ServiceAccountKey plugin.Secret `json:"serviceAccountKey"`
}

// API is what the clouds do differently for each vendor's API.
type API struct {
	// AzureKeyHeader carries a key, and AzureScope is that of a token.
	AzureKeyHeader, AzureScope string
}

const nameCharacters = "abcdefghijklmnopqrstuvwxyz0123456789-"

// Validate trims what was pasted around the values, and checks them against the rest of the provider's config.
func (c *Config) Validate(hasBaseURL, hasAPIKey bool) error {
	for _, value := range []*string{
		&c.Platform, &c.Region, &c.Project,
		(*string)(&c.AccessKeyID), (*string)(&c.SecretAccessKey), (*string)(&c.ServiceAccountKey),
	} {
		*value = strings.TrimSpace(strings.TrimPrefix(*value, "\ufeff"))
	}
	hasRegions := c.Platform == Bedrock || c.Platform == Vertex
	hasAccessKey := c.AccessKeyID != "" || c.SecretAccessKey != ""
	for _, rule := range []struct {
		broken         bool
		field, problem string
	}{
		{c.Platform != "" && c.Platform != Azure && !hasRegions, "platform", `must be "azure", "bedrock" or "vertex"`},
		{c.Platform == Azure && !hasBaseURL, "baseURL", "must be the address of the Azure resource"},
		{hasRegions && !isName(c.Region, ""), "region", "must be the name of a region"},
		{!hasRegions && c.Region != "", "region", "needs platform bedrock or vertex"},
		{c.Platform == Vertex && !isName(c.Project, ".:"), "project", "must be the id of a Google Cloud project"},
		{c.Platform != Vertex && c.Project != "", "project", "needs platform vertex"},
		{c.Platform != Bedrock && hasAccessKey, "accessKeyId", "needs platform bedrock"},
		{(c.AccessKeyID == "") != (c.SecretAccessKey == ""), "accessKeyId", "and secretAccessKey go together"},
		{hasAccessKey && hasAPIKey, "accessKeyId", "cannot be set beside apiKey"},
		{c.Platform == Vertex && hasAPIKey, "apiKey", "is not for platform vertex; set serviceAccountKey"},
		{c.Platform != Vertex && c.ServiceAccountKey != "", "serviceAccountKey", "needs platform vertex"},
	} {
		if rule.broken {
			return &plugin.FieldError{Field: rule.field, Problem: rule.problem}
		}
	}
	if c.ServiceAccountKey == "" {
		return nil
	}
	key, err := google.JWTConfigFromJSON([]byte(c.ServiceAccountKey))
	if err != nil || key.Email == "" || len(key.PrivateKey) == 0 {
		return &plugin.FieldError{
			Field:   "serviceAccountKey",
			Problem: "must be the text of a service account's key file",
		}
	}
	return nil
}

func isName(text, moreCharacters string) bool {
	return text != "" && strings.Trim(text, nameCharacters+moreCharacters) == ""
}

// Server returns the address of the region's server, or "" for a platform that has none.
func (c *Config) Server() string {
	switch {
	case c.Platform == Bedrock:
		return "https://bedrock-runtime." + c.Region + ".amazonaws.com/"
	case c.Platform != Vertex:
		return ""
	case c.Region == "global":
		return "https://aiplatform.googleapis.com/"
	case c.Region == "us" || c.Region == "eu":
		return "https://aiplatform." + c.Region + ".rep.googleapis.com/"
	default:
		return "https://" + c.Region + "-aiplatform.googleapis.com/"
	}
}

// VertexPath returns the path of the project's resources in the region.
func (c *Config) VertexPath() string {
	return "v1/projects/" + c.Project + "/locations/" + c.Region + "/"
}

// Open returns the cloud that the config chooses, or nil. Its requests to token services use copies of transport.
func (c *Config) Open(api API, transport *http.Transport) *Cloud {
	if c.Platform == "" {
		return nil
	}
	return &Cloud{config: *c, api: api, transport: transport}
}
