package limit

import "syscall"

func mapMemory(size int) ([]byte, error) {
	const private = syscall.MAP_PRIVATE | syscall.MAP_ANONYMOUS | syscall.MAP_NORESERVE
	return syscall.Mmap(-1, 0, size, syscall.PROT_READ|syscall.PROT_WRITE, private)
}

func unmapMemory(region []byte) {
	_ = syscall.Munmap(region) // It fails only for what was not mapped.
}
