package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/cairn/cairn/repo/archive"
)

// readArchive indexes the archive that an argument names. The file is to be
// closed when the reader is no longer needed.
func readArchive(ctx context.Context, arg string) (*archive.Reader, io.Closer, error) {
	file, err := openSeekable(arg)
	if err != nil {
		return nil, nil, err
	}
	size, err := file.Seek(0, io.SeekEnd)
	var reader *archive.Reader
	if err == nil {
		reader, err = archive.Read(ctx, file, size)
	}
	if err != nil {
		return nil, nil, errors.Join(fmt.Errorf("%s: %w", inputName(arg), err), file.Close())
	}
	return reader, file, nil
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}
