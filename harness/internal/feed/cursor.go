package feed

import (
	"strconv"
	"strings"
)

// Cursor places an event. A stored one is "12". What follows it without being stored is "12.N", where N counts the
// bytes of deltas so far, and one for any other event. So a reader can resume within text that was joined since.
type Cursor struct{ Seq, Offset int64 }

func (c Cursor) String() string {
	if c.Offset == 0 {
		return strconv.FormatInt(c.Seq, 10)
	}
	return strconv.FormatInt(c.Seq, 10) + "." + strconv.FormatInt(c.Offset, 10)
}

// ParseCursor reads an event's id. The empty text is the place before the first event.
func ParseCursor(text string) (Cursor, bool) {
	if text == "" {
		return Cursor{}, true
	}
	seqText, offsetText, hasOffset := strings.Cut(text, ".")
	if !hasOffset {
		offsetText = "0"
	}
	seq, seqErr := strconv.ParseInt(seqText, 10, 64)
	offset, offsetErr := strconv.ParseInt(offsetText, 10, 64)
	return Cursor{seq, offset}, seqErr == nil && offsetErr == nil && seq >= 0 && offset >= 0
}

func (c Cursor) before(other Cursor) bool {
	return c.Seq < other.Seq || c.Seq == other.Seq && c.Offset < other.Offset
}
