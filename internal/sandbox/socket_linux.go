package sandbox

import (
	"context"
	"net"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// dialSocket follows no link in the socket's place. A tool container can write that folder, and with a link to another
// container's socket would have its own command run there.
func dialSocket(ctx context.Context, dialer *net.Dialer, path string) (net.Conn, error) {
	file, err := os.OpenFile(path, unix.O_PATH|unix.O_NOFOLLOW, 0) //nolint:gosec // The path is trusted config.
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Mode().Type() != os.ModeSocket {
		return nil, &os.PathError{Op: "dial", Path: path, Err: unix.ENOTSOCK}
	}
	// This names what was opened, whatever has taken its place since.
	return dialer.DialContext(ctx, "unix", "/proc/self/fd/"+strconv.Itoa(int(file.Fd())))
}
