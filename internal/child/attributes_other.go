//go:build !linux

package child

import "syscall"

// Here a child learns of its parent's death from the end of its input alone.
func attributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
