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
	return &cobra.Command{
		Use:   "check",
		Short: "Parse all config, set nothing up, and print the report",
		Args:  cobra.NoArgs,
		Run:   func(cmd *cobra.Command, _ []string) { p.failure = p.check(cmd.OutOrStdout()) },
	}
}

func (p *process) check(out io.Writer) error {
	var checked report.Report
	options, err := p.options()
	if err == nil {
		checked, err = harness.Check(options)
	}
	if err != nil {
		checked = reportOf(err)
	}
	checked.Revision = p.revision
	return errors.Join(err, p.writeTerminationMessage(checked), json.NewEncoder(out).Encode(checked))
}
