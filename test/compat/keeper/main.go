// Command keeper is a module that makes up a key for the provider openai once, and keeps it in the credential store.
package main

import (
	"context"
	"crypto/rand"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/plugin/module"
)

func main() {
	module.Serve(plugin.Define("keeper", "1.0.0", func(r *plugin.Registrar, _ plugin.NoConfig) error {
		return r.AuthProvider(plugin.AuthProvider{Provider: "openai", Credential: keptKey})
	}))
}

func keptKey(ctx context.Context, store plugin.CredentialStore) (plugin.Secret, error) {
	key, err := store.Load(ctx)
	if err != nil || key != "" {
		return key, err
	}
	key = plugin.Secret("not-a-real-key-" + rand.Text())
	return key, store.Save(ctx, key)
}
