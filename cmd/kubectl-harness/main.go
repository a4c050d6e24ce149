// Command kubectl-harness is the kubectl plugin that talks to Harnesses.
package main

import (
	"os"

	"github.com/oharness/oharness-operator/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args)) }
