package platform

import (
	"context"
	"encoding/json"
	"os"
	"time"

	"cloud.google.com/go/compute/metadata"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
)

const googleScope = "https://www.googleapis.com/auth/cloud-platform"

func (c *Cloud) signInToGoogle(ctx context.Context, service *tokenService) (credential, error) {
	if c.config.ServiceAccountKey != "" {
		return signInByFile(ctx, service, []byte(c.config.ServiceAccountKey))
	}
	path := os.Getenv("GOOGLE_APPLICATION_CREDENTIALS")
	if path == "" {
		return signInByMetadata(ctx, service)
	}
	file, err := os.ReadFile(path) //nolint:gosec // Whoever sets the pod's variables names the file.
	if err != nil {
		return credential{}, err
	}
	return signInByFile(ctx, service, file)
}

func signInByFile(ctx context.Context, service *tokenService, file []byte) (credential, error) {
	var header struct {
		Type google.CredentialsType `json:"type"`
	}
	if err := json.Unmarshal(file, &header); err != nil {
		return credential{}, err
	}
	ctx = context.WithValue(ctx, oauth2.HTTPClient, service.client())
	identity, err := google.CredentialsFromJSONWithType(ctx, file, header.Type, googleScope)
	if err != nil {
		return credential{}, err
	}
	token, err := identity.TokenSource.Token()
	if err != nil {
		return credential{}, err
	}
	return credential{token: token.AccessToken, expires: token.Expiry}, nil
}

// signInByMetadata does without [google.ComputeTokenSource], which gives up for the life of the process if the server
// misses its first question, as GKE's may while a pod is new.
func signInByMetadata(ctx context.Context, service *tokenService) (credential, error) {
	answer, err := metadata.NewClient(service.nodeClient()).
		GetWithContext(ctx, "instance/service-accounts/default/token")
	if err != nil {
		return credential{}, err
	}
	var token oauth2.Token
	err = json.Unmarshal([]byte(answer), &token)
	return credential{
		token:   token.AccessToken,
		expires: time.Now().Add(time.Duration(token.ExpiresIn) * time.Second),
	}, err
}
