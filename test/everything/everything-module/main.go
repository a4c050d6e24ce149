// Command everything-module serves the plugin everything as a module.
package main

import (
	"github.com/oharness/oharness-operator/harness/plugin/module"
	"github.com/oharness/oharness-operator/test/everything"
)

func main() { module.Serve(everything.Plugin()) }
