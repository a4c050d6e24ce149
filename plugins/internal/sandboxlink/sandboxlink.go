// Package sandboxlink lets the plugin files use the sandbox that the plugin shell is configured with. Each harness has
// a link of its own, and either plugin works without the other.
package sandboxlink

import (
	"sync/atomic"

	"github.com/oharness/oharness-operator/internal/sandbox"
)

// Link holds the client while shell is active. Setups run in any order, so files loads it when it needs it.
type Link = atomic.Pointer[sandbox.Client]
