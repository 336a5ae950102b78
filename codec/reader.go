package codec

// Reader reads envelopes from a stream.
type Reader interface {
	// Next returns the next envelope, or io.EOF at a clean end. The caller must
	// Parse it. It is valid until the next call, or for good if it is longer
	// than 4 MiB. An error is final; one of the stream itself is wrapped.
	Next() ([]byte, error)
}

// GrowFunc admits memory for the item that a Reader is reading. It may block,
// and its error is returned by Next. A nil GrowFunc admits all.
//
// It is called at most twice for an item: with 4 MiB before the reader needs
// more than 64 KiB, and with all that the item can come to need before it needs
// more than 4 MiB. The first call is left out if the item is already known to
// need the second. What was admitted is free again at the next call of Next.
type GrowFunc func(size int) error

const (
	smallItem  = 64 << 10
	mediumItem = 4 << 20
)

func (grow GrowFunc) admit(size int) error {
	if grow == nil {
		return nil
	}
	return grow(size)
}
