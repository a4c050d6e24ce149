package oharness

import (
	"encoding/json"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/report"
)

func (p *process) checkCommand() *cobra.Command {
	var offline bool
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Parse all config, ask the provider whether the key and the model exist, and print the report",
		Args:  cobra.NoArgs,
		Run:   func(cmd *cobra.Command, _ []string) { p.failure = p.check(cmd.OutOrStdout(), offline) },
	}
	cmd.Flags().BoolVar(&offline, "offline", false, "only parse the config, and ask no provider")
	return cmd
}

func (p *process) check(out io.Writer, offline bool) error {
	var checked report.Report
	options, err := p.options()
	if err == nil {
		options.CheckModels = !offline
		checked, err = harness.Check(options)
	}
	if err != nil {
		checked = reportOf(err)
	}
	checked.Revision = p.revision
	return errors.Join(err, p.writeTerminationMessage(checked), json.NewEncoder(out).Encode(checked))
}
