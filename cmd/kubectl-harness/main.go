// Command kubectl-harness is the kubectl plugin that talks to Harnesses.
package main

import (
	"os"

	"github.com/oharness/oharness-operator/internal/cmd/kubectlharness"
)

func main() { os.Exit(kubectlharness.Main(os.Args)) }
