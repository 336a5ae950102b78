package server

func relaxTimers() {}
