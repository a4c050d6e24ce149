package store

import (
	"os"

	"golang.org/x/sys/unix"
)

func volumeOf(dir string) volume {
	var stat unix.Statfs_t
	if unix.Statfs(dir, &stat) != nil {
		return volume{}
	}
	block := int64(stat.Bsize) //nolint:unconvert // It is narrower on 32-bit systems.
	//nolint:gosec // No volume has 2^63 bytes.
	return volume{size: int64(stat.Blocks) * block, free: int64(stat.Bavail) * block}
}

// allocate takes the blocks of a file without writing them.
func allocate(file *os.File, size int64) error {
	return unix.Fallocate(int(file.Fd()), 0, 0, size)
}
