package cli

import (
	"fmt"
	"io"
	"os"

	"github.com/cairn/cairn/codec/fault"
)

// readText reads a short text file whole, as UTF-8.
func readText(arg string, limit int64) ([]byte, error) {
	file, err := openInput(arg)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(asText(file), limit+1))
	if err == nil && int64(len(text)) > limit {
		err = fault.Errorf(fault.ResourceLimit, "over the limit of %s", byteSize(limit))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", inputName(arg), err)
	}
	return text, nil
}

// spoolText copies a text file of any length, as UTF-8, to a nameless temporary
// file, which can be sent again if the daemon restarts.
func spoolText(arg string) (*os.File, error) {
	file, err := openInput(arg)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return spool(arg, asText(file))
}
