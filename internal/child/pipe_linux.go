package child

import (
	"os"

	"golang.org/x/sys/unix"
)

// bytesIn returns how much waits in a pipe, or zero if it is closed.
func bytesIn(pipe *os.File) int64 {
	raw, err := pipe.SyscallConn()
	if err != nil {
		return 0
	}
	var waiting uint32
	_ = raw.Control(func(fd uintptr) { waiting, _ = unix.IoctlGetUint32(int(fd), unix.TIOCINQ) })
	return int64(waiting)
}
