// Package limit has the bounds that the engine and the built-in plugins must agree on, and reads input within a bound.
package limit

import "fmt"

// ReplyCalls and ReplyBytes bound one reply of a model, far beyond what any writes.
const (
	ReplyCalls = 4096
	ReplyBytes = 4 << 20
)

// ErrReplyTooLarge is the error of a reply that is past either.
var ErrReplyTooLarge = fmt.Errorf("the model's reply was dropped: one has at most %d calls and %d MiB",
	ReplyCalls, ReplyBytes>>20)
