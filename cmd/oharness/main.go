// Command oharness runs an agent harness with the built-in plugins.
package main

import "github.com/oharness/oharness-operator/plugins"

func main() { plugins.Main() }
