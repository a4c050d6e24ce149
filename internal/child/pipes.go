package child

import (
	"errors"
	"os"
	"os/exec"
)

// Pipes are our ends of a program's standard streams. Unlike those of package exec, they stay open at its exit, so that
// its last output can be read.
type Pipes struct {
	Stdin, Stdout, Stderr *os.File
}

// StartPiped gives cmd its streams, and calls start to start it. After a success, the caller closes the pipes.
func StartPiped(cmd *exec.Cmd, start func() error) (Pipes, error) {
	childIn, stdin, errIn := os.Pipe()
	stdout, childOut, errOut := os.Pipe()
	stderr, childErr, errErr := os.Pipe()
	defer closeAll(childIn, childOut, childErr)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = childIn, childOut, childErr
	err := errors.Join(errIn, errOut, errErr)
	if err == nil {
		err = start()
	}
	if err != nil {
		closeAll(stdin, stdout, stderr)
		return Pipes{}, err
	}
	return Pipes{Stdin: stdin, Stdout: stdout, Stderr: stderr}, nil
}
