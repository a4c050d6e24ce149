package provider

import (
	"encoding/json"

	"github.com/oharness/oharness-operator/internal/limit"
)

const (
	// maxKept leaves room for the overhead of entries. The engine holds a finished reply to the exact limit.
	maxKept = limit.ReplyBytes + 1<<20
	// EntryBytes is about what a call or a block takes in memory beside its text.
	EntryBytes = 200
)

// Kept counts the bytes that have been kept of a reply, so that one past the limit is dropped before it has ended.
type Kept int

// Add counts more bytes.
func (k *Kept) Add(bytes int) { *k += Kept(bytes) }

// Check returns [limit.ErrReplyTooLarge] once there are too many.
func (k *Kept) Check() error {
	if *k > maxKept {
		return limit.ErrReplyTooLarge
	}
	return nil
}

// Decode is [json.Unmarshal] for a part of a reply. It decodes nothing, and returns [limit.ErrReplyTooLarge], if the
// result would be larger than a reply may be. Fields that T lacks do not count, since servers echo and add much.
func Decode[T any](data []byte, into *T) error {
	if limit.DecodesPast[T](data, maxKept) {
		return limit.ErrReplyTooLarge
	}
	return json.Unmarshal(data, into)
}
