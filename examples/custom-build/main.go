// Command custom-build is oharness with hello-tools compiled in.
package main

import (
	"github.com/oharness/oharness-operator/examples/hello"
	"github.com/oharness/oharness-operator/plugins"
)

func main() { plugins.Main(hello.Plugin()) }
