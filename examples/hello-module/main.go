// Command hello-module serves hello-tools as a module.
package main

import (
	"github.com/oharness/oharness-operator/examples/hello"
	"github.com/oharness/oharness-operator/harness/plugin/module"
)

func main() { module.Serve(hello.Plugin()) }
