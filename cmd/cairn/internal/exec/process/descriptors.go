package process

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// Descriptors are the open files beyond stderr that this process was given,
// such as a shell's <(...) or make's job slots.
type Descriptors []int

// InheritedDescriptors must be called before a daemon is started, which marks
// them all to be closed in any child.
func InheritedDescriptors() (Descriptors, error) {
	listing, err := os.Open("/dev/fd")
	if err != nil {
		return nil, err
	}
	defer listing.Close()
	names, err := listing.Readdirnames(0)
	var inherited Descriptors
	for _, name := range names {
		descriptor, _ := strconv.Atoi(name)
		flags, err := unix.FcntlInt(uintptr(descriptor), unix.F_GETFD, 0)
		if descriptor > unix.Stderr && err == nil && flags&unix.FD_CLOEXEC == 0 {
			inherited = append(inherited, descriptor)
		}
	}
	return inherited, err
}

func (d Descriptors) passOn() {
	for _, descriptor := range d {
		_, _ = unix.FcntlInt(uintptr(descriptor), unix.F_SETFD, 0)
	}
}
