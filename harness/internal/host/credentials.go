package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/durable"
)

// credentialFile is the path of one provider's [plugin.CredentialStore].
type credentialFile string

type storedCredential struct {
	Version int    `json:"version"`
	Value   string `json:"value"`
}

func (f credentialFile) Load(context.Context) (plugin.Secret, error) {
	data, err := os.ReadFile(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("load a credential: %w", err)
	}
	var stored storedCredential
	if err := json.Unmarshal(data, &stored); err != nil {
		return "", fmt.Errorf("load a credential: %s is damaged", f)
	}
	return plugin.Secret(stored.Value), nil
}

func (f credentialFile) Save(_ context.Context, value plugin.Secret) error {
	if err := durable.WriteJSON(string(f), storedCredential{Version: 1, Value: string(value)}); err != nil {
		return fmt.Errorf("save a credential: %w", err)
	}
	return nil
}
