package process

import "syscall"

func prepareGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// endWithThisProcess does nothing: macOS cannot tie a process to its parent's life.
func (g *group) endWithThisProcess() (release func()) { return func() {} }
