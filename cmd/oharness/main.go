// Command oharness runs an agent harness with the built-in plugins.
package main

import (
	_ "golang.org/x/crypto/x509roots/fallback" // The image has no system roots.

	"github.com/oharness/oharness-operator/plugins"
)

func main() { plugins.Main() }
