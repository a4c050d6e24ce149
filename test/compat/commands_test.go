//go:build compat

package compat_test

import (
	"context"
	"os/exec"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/test/compat/breaks"
	"github.com/oharness/oharness-operator/test/compat/release"
)

const commandsFile = "commands.yaml"

func describeCommands(r release.Release) {
	It("the programs keep their verbs and flags", Label("flags"), func(ctx context.Context) {
		released := load[breaks.Commands](r.Fixtures(), commandsFile)
		Expect(released).NotTo(BeEmpty())
		Expect(breaks.InCommands(released, commandsOf(ctx, today))).To(BeEmpty())
	})
}

func commandsOf(ctx context.Context, version programs) breaks.Commands {
	commands := breaks.Commands{}
	for _, program := range []string{"oharness", "oharness-operator", "oharness-cloud", "kubectl-harness"} {
		path := version(program)
		var visit func(verbs ...string)
		visit = func(verbs ...string) {
			help := must(exec.CommandContext(ctx, path, slices.Concat(verbs, []string{"--help"})...).Output())
			subverbs, flags := breaks.ParseHelp(string(help))
			Expect(flags).To(HaveKey("--help"), "the help of %s %v is not understood", program, verbs)
			commands[strings.Join(slices.Concat([]string{program}, verbs), " ")] = flags
			for _, verb := range subverbs {
				if verb != "help" && verb != "completion" { // These are cobra's own.
					visit(slices.Concat(verbs, []string{verb})...)
				}
			}
		}
		visit()
	}
	return commands
}
