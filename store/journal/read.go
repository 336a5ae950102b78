package journal

import "io"

// maxReaders bounds the segment files kept open for reading.
const maxReaders = 512

// Reader returns the bytes at a location. They are not checked: the caller
// knows a better sum than the frame's, the object's ID.
func (j *Journal) Reader(location Location) *io.SectionReader {
	return io.NewSectionReader(segmentReader{j, location.Segment}, location.Offset, int64(location.Length))
}

type segmentReader struct {
	journal *Journal
	number  uint32
}

func (r segmentReader) ReadAt(p []byte, offset int64) (int, error) {
	j := r.journal
	for {
		j.mu.RLock()
		if file := j.readers[r.number]; file != nil {
			defer j.mu.RUnlock()
			return file.ReadAt(p, offset)
		}
		j.mu.RUnlock()
		if err := j.openReader(r.number); err != nil {
			return 0, err
		}
	}
}

func (j *Journal) openReader(number uint32) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.readers[number] != nil {
		return nil
	}
	if number == 0 || int(number) > len(j.generations) {
		return missingSegment(number)
	}
	if len(j.readers) >= maxReaders {
		j.closeReaders()
	}
	file, err := j.fs.Open(header{number: number, generation: j.generations[number-1]}.name(), ReadOnly)
	if err == nil {
		j.readers[number] = file
	}
	return err
}

func (j *Journal) closeReaders() {
	for _, file := range j.readers {
		_ = file.Close()
	}
	clear(j.readers)
}
