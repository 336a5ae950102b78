package main

import "syscall"

// peakRSS stops the server, because macOS tells the peak at exit.
func (p *server) peakRSS() (int64, error) {
	if err := p.stop(); err != nil {
		return 0, err
	}
	return p.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss, nil
}
