package oharness

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"
)

func (p *process) copySelfCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "copy-self DEST",
		Short: "Copy this program to a file, so that a container of another image can run it",
		Args:  cobra.ExactArgs(1),
		Run:   func(_ *cobra.Command, args []string) { p.failure = p.withPlainMessage(copySelf(args[0])) },
	}
}

func (p *process) copySkillsCommand() *cobra.Command {
	c := &skillCopy{log: p.log}
	cmd := &cobra.Command{
		Use:   "copy-skills --from PATH --to DIR",
		Short: "Copy a folder of skills, or one skill, to a directory that skillDirs can name",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if c.from == "" || c.to == "" {
				return errors.New("both --from and --to are needed")
			}
			p.failure = p.withPlainMessage(c.run())
			return nil
		},
	}
	cmd.Flags().StringVar(&c.from, "from", "", "folder that holds skill folders, or is one")
	cmd.Flags().StringVar(&c.to, "to", "", "directory that gets a folder for each skill")
	return cmd
}

// copySelf replaces the file in one step, since an earlier copy may be running.
func copySelf(dest string) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	source, err := os.Open(executable) //nolint:gosec // It is this program.
	if err != nil {
		return err
	}
	defer source.Close()
	pending, err := renameio.NewPendingFile(dest,
		renameio.WithTempDir(filepath.Dir(dest)), renameio.WithStaticPermissions(0o555))
	if err != nil {
		return err
	}
	defer pending.Cleanup() //nolint:errcheck // The error that led here is the one to report.
	if _, err := io.Copy(pending.File, source); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}
