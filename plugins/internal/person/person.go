// Package person tells built-in plugins whose data a call is about. A person is any caller but the token, a named key
// too. The token has the empty name here, and keeps the places that a harness without "access" uses.
package person

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"github.com/oharness/oharness-operator/harness/plugin"
)

// From returns the caller's name. It is empty for the token, and in work that is done for nobody.
func From(ctx context.Context) string {
	caller, _ := plugin.CallerFrom(ctx)
	if caller.Name == plugin.TokenCaller {
		return ""
	}
	return caller.Name
}

// Parent returns the directory that holds the [Dir] of every person.
func Parent(dataDir string) string { return filepath.Join(dataDir, "callers") }

// Dir returns the person's counterpart of the data directory, which for the empty name is that directory itself.
func Dir(dataDir, name string) string {
	if name == "" {
		return dataDir
	}
	return filepath.Join(Parent(dataDir), fmt.Sprintf("%x", sha256.Sum256([]byte(name))))
}
