//go:build !linux

package child

import "os"

// Here the writing end cannot tell how much waits in a pipe, so a child that does not read shows once that is full.
func bytesIn(*os.File) int64 { return 0 }
