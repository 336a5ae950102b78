package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
)

// openSeekable opens a regular file, and copies any other input to a nameless one.
func openSeekable(arg string) (*os.File, error) {
	input, err := openInput(arg)
	if err != nil {
		return nil, err
	}
	if file, ok := input.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return file, nil
		}
	}
	defer input.Close()
	return spool(arg, input)
}

// spool copies an argument's input to a file with no name.
func spool(arg string, input io.Reader) (*os.File, error) {
	file, err := spoolIn("", func(w io.Writer) error {
		_, err := io.Copy(w, input)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", inputName(arg), err)
	}
	return file, nil
}

// spoolIn returns a nameless file in dir, or else the temporary directory, with what fill wrote.
func spoolIn(dir string, fill func(io.Writer) error) (*os.File, error) {
	file, err := os.CreateTemp(dir, "cairn-")
	if err != nil {
		return nil, err
	}
	if err = os.Remove(file.Name()); err == nil {
		err = fill(file)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
