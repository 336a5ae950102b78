package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/codec"
)

// largeSize shrinks with the scale, but never passes the limit on an object.
func largeSize(s *scope, size int) int { return max(smallSize, min(size, s.scaled(size))) }

// largeRate turns a rate of 60 MiB objects into a round in MiB/s.
func largeRate(s *scope, prepare func(objects) (round, error)) (round, error) {
	all, err := shared(s, "large objects", func(s *scope) (objects, error) { return newObjects(4, largeSize(s, 60<<20)) })
	if err != nil {
		return nil, err
	}
	objectRate, err := prepare(all)
	return func(s *scope) (float64, error) {
		objects, err := objectRate(s)
		return objects * all.mebibytesEach(), err
	}, err
}

func cairnLargePuts(s *scope) (round, error) {
	return largeRate(s, func(all objects) (round, error) {
		return func(s *scope) (float64, error) {
			d, err := startCairn(s)
			if err != nil {
				return 0, err
			}
			return d.putEach(s, 1, all)
		}, nil
	})
}

func bareLargeWrites(s *scope) (round, error) {
	return largeRate(s, func(all objects) (round, error) {
		return func(s *scope) (float64, error) { return appendAndSync(s, all) }, nil
	})
}

// largeGets takes a way to write out an object. What that writes is compared once, off the clock.
func largeGets(get func(*scope, *daemon, codec.ID, io.Writer) (int, error)) func(*scope) (round, error) {
	return func(s *scope) (round, error) {
		return largeRate(s, func(all objects) (round, error) {
			d, err := cairnHolding(s, all)
			if err != nil {
				return nil, err
			}
			var got bytes.Buffer
			if _, err := get(s, d, all[0].ID, &got); err != nil || !bytes.Equal(got.Bytes(), all[0].Bytes) {
				return nil, cmp.Or(err, errors.New("an object came back with other bytes"))
			}
			return func(s *scope) (float64, error) {
				return rate(s, 1, len(all), func(_, i int) error {
					length, err := get(s, d, all[i].ID, io.Discard)
					return cmp.Or(err, expect("bytes read", length, len(all[i].Bytes)))
				})
			}, nil
		})
	}
}

func withClient(s *scope, d *daemon, id codec.ID, to io.Writer) (int, error) {
	envelope, err := d.client.Get(s.ctx, id)
	if err != nil {
		return 0, err
	}
	return to.Write(envelope)
}

// overHTTP relies on the daemon's check of the hash, as curl does.
func overHTTP(s *scope, d *daemon, id codec.ID, to io.Writer) (int, error) {
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", d.socket)
	}}
	request, err := http.NewRequestWithContext(s.ctx, http.MethodGet, "http://cairn/v1/objects/"+id.String(), nil)
	if err != nil {
		return 0, err
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	return copyAll(to, response.Body)
}

func bareHashes(s *scope) (round, error) {
	return largeRate(s, func(all objects) (round, error) {
		return func(s *scope) (float64, error) {
			return rate(s, 1, len(all), func(_, i int) error {
				if sha256.Sum256(all[i].Bytes) != all[i].ID {
					return fmt.Errorf("%s is not the hash of its envelope", all[i].ID)
				}
				return nil
			})
		}, nil
	})
}

// peakDuring returns the most MiB of heap that the daemon had while work ran.
func (d *daemon) peakDuring(s *scope, work func() error) (float64, error) {
	var peak int64
	var watcher errgroup.Group
	done := make(chan struct{})
	watcher.Go(func() (err error) {
		peak, err = sampleHeap(s, d, done)
		return err
	})
	err := work()
	close(done)
	err = errors.Join(err, watcher.Wait())
	return float64(peak) / (1 << 20), err
}

// cairnPeakHeap has 32 clients send an object of the largest size at once.
func cairnPeakHeap(s *scope) (round, error) {
	all, err := newObjects(32, largeSize(s, codec.MaxSize))
	return func(s *scope) (float64, error) {
		d, err := startCairn(s)
		if err != nil {
			return 0, err
		}
		return d.peakDuring(s, func() error {
			_, err := d.putEach(s, len(all), all)
			return err
		})
	}, err
}

func sampleHeap(s *scope, d *daemon, done <-chan struct{}) (peak int64, err error) {
	for last := false; !last; {
		select {
		case <-done:
			last = true
		case <-time.After(10 * time.Millisecond):
		}
		status, err := d.client.Status(s.ctx)
		if err != nil {
			return 0, err
		}
		peak = max(peak, int64(status.HeapBytes))
	}
	return peak, nil
}
