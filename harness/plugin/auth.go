package plugin

import (
	"context"
	"errors"

	"github.com/oharness/oharness-operator/harness/internal/names"
)

// AuthProvider yields the credential of a model provider, which may belong to another plugin.
type AuthProvider struct {
	// Provider is the id of the model provider.
	Provider string
	// Credential is called before each model call. It may keep a credential in the store and refresh it there.
	Credential func(context.Context, CredentialStore) (Secret, error)
}

// CredentialStore holds one value for one provider, in the data directory. The value stays when the plugin is removed.
type CredentialStore interface {
	// Load returns the value, or "" when none was saved.
	Load(context.Context) (Secret, error)
	// Save replaces the value, whole or not at all.
	Save(context.Context, Secret) error
}

func (a AuthProvider) validate() error {
	return errors.Join(
		require(names.ID(a.Provider), "an auth provider needs the id of a model provider"),
		require(a.Credential != nil, "an auth provider needs a Credential function"),
	)
}
