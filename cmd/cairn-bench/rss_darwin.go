package main

import (
	"os/exec"
	"syscall"
)

func peakAtExit(cmd *exec.Cmd) int64 { return cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss }

// peakRSS stops the server, because macOS tells the peak at exit.
func (p *server) peakRSS() (int64, error) {
	if err := p.stop(); err != nil {
		return 0, err
	}
	return peakAtExit(p.cmd), nil
}

func runForPeakRSS(cmd *exec.Cmd) (int64, error) {
	if err := cmd.Run(); err != nil {
		return 0, err
	}
	return peakAtExit(cmd), nil
}
