package limit

import (
	"errors"
	"io"
)

// ErrTooLarge is matched by the error of [Read] or a [Buffer] for more than the limit.
var ErrTooLarge = errors.New("larger than the limit")

// Read reads to the end. More than the limit, a number of bytes that makes whole MiB, is an error that names it.
func Read(from io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(from, int64(limit)+1))
	if len(data) > limit {
		return nil, tooLarge(limit)
	}
	return data, err
}
