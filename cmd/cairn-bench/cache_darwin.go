package main

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func dropFromCache(file *os.File) error {
	info, err := file.Stat()
	if err != nil || info.Size() == 0 {
		return err
	}
	mapped, err := unix.Mmap(int(file.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return err
	}
	return errors.Join(unix.Msync(mapped, unix.MS_SYNC|unix.MS_INVALIDATE), unix.Munmap(mapped))
}
