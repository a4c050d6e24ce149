package agent

import (
	"strconv"
	"strings"
)

// cursor places an event. A stored one is "12"; those that follow it without being stored are "12.1", "12.2" and so on.
type cursor struct{ seq, flash int64 }

func (c cursor) String() string {
	if c.flash == 0 {
		return strconv.FormatInt(c.seq, 10)
	}
	return strconv.FormatInt(c.seq, 10) + "." + strconv.FormatInt(c.flash, 10)
}

func parseCursor(text string) (c cursor, ok bool) {
	if text == "" {
		return c, true
	}
	seq, flash, hasFlash := strings.Cut(text, ".")
	var err error
	if c.seq, err = strconv.ParseInt(seq, 10, 64); err == nil && hasFlash {
		c.flash, err = strconv.ParseInt(flash, 10, 64)
	}
	return c, err == nil && c.seq >= 0 && c.flash >= 0
}

func (c cursor) before(other cursor) bool {
	return c.seq < other.seq || c.seq == other.seq && c.flash < other.flash
}
