package sandbox

import (
	"errors"
	"syscall"
)

// fullBelow is the free space under which a disk counts as full. A file system refuses writes before its last block.
const fullBelow = 1 << 20

var errDiskFull = errors.New("the sandbox's disk is full")

func isDiskFull(dir string) bool {
	var disk syscall.Statfs_t
	if syscall.Statfs(dir, &disk) != nil || disk.Blocks == 0 {
		return false
	}
	free := float64(disk.Bavail) * float64(disk.Bsize)
	return free < fullBelow || disk.Files > 0 && disk.Ffree == 0
}

func nameFullDisk(err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return errDiskFull
	}
	return err
}
