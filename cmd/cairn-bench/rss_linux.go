package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

// highWater reads /proc, because Linux's rusage counts the parent's memory too.
func highWater(process *os.Process) (int64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.Pid))
	if err != nil {
		return 0, err
	}
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var kib int64
	_, err = fmt.Sscan(line, &kib)
	return kib << 10, err
}

func (p *server) peakRSS() (int64, error) { return highWater(p.cmd.Process) }

// runForPeakRSS reads the mark until the process is gone, and so can miss only
// its last millisecond.
func runForPeakRSS(cmd *exec.Cmd) (peak int64, err error) {
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	for {
		mark, err := highWater(cmd.Process)
		if err != nil {
			if peak > 0 {
				err = nil // a process that has exited has no mark
			}
			return peak, errors.Join(cmd.Wait(), err)
		}
		peak = mark
		time.Sleep(time.Millisecond)
	}
}
