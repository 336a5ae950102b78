package server

import (
	"errors"
	"os"
	"runtime/metrics"

	"github.com/cairn/cairn/api"
)

var errStopRequested = errors.New("a client asked")

func (s *server) status(c *call) error {
	stats, err := s.repo.Stats(c.ctx)
	if err != nil {
		return err
	}
	events, err := s.repo.Runs.LastEvent(c.ctx)
	if err != nil {
		return err
	}
	heap, reserved := heapFigures()
	return reply(c, api.Status{
		Socket: s.config.Socket, PID: os.Getpid(), Dir: s.config.Dir, Repository: s.repo.ID().String(),
		Version: s.config.Version, StartedAt: s.startedAt, Backend: stats.Backend, Format: stats.Format,
		Objects: stats.Objects, ObjectBytes: stats.ObjectBytes, DiskBytes: stats.DiskBytes, Events: events,
		HeapBytes: heap, HeapReservedBytes: reserved, WriteError: stats.WriteError,
	})
}

// heapFigures does not stop the world, so status may be polled under load.
func heapFigures() (inUse, reserved uint64) {
	classes := []metrics.Sample{
		{Name: "/memory/classes/heap/objects:bytes"},
		{Name: "/memory/classes/heap/unused:bytes"},
		{Name: "/memory/classes/heap/free:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(classes)
	for _, class := range classes {
		reserved += class.Value.Uint64()
	}
	return classes[0].Value.Uint64(), reserved
}

func (s *server) shutDown(c *call) error {
	s.stop(errStopRequested)
	return reply(c, api.Stopping{PID: os.Getpid()})
}
