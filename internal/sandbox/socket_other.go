//go:build !linux

package sandbox

import (
	"context"
	"net"
)

func dialSocket(ctx context.Context, dialer *net.Dialer, path string) (net.Conn, error) {
	return dialer.DialContext(ctx, "unix", path)
}
