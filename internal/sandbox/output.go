package sandbox

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"
)

// What is kept of a command's output. As text it can be twice as large, and still fits a tool's result.
const (
	outputHead = 12 << 10
	outputTail = 18 << 10
)

// output keeps the start and the end of what is written to it.
type output struct {
	head, tail []byte
	size       int64
}

func (o *output) write(data []byte) {
	o.size += int64(len(data))
	n := min(len(data), outputHead-len(o.head))
	o.head = append(o.head, data[:n]...)
	data = data[max(n, len(data)-outputTail):]
	if excess := len(o.tail) + len(data) - outputTail; excess > 0 {
		o.tail = o.tail[:copy(o.tail, o.tail[excess:])]
	}
	o.tail = append(o.tail, data...)
}

// since returns as text what follows a place, and the place where that ends. While more may come, it stops ahead of a
// character that is incomplete.
func (o *output) since(from int64, isOpen bool) (text string, next int64) {
	from = min(max(from, 0), o.size)
	headEnd := int64(len(o.head))
	tailStart := o.size - int64(len(o.tail))
	data := bytes.Clone(o.head[min(from, headEnd):])
	if lost := tailStart - max(from, headEnd); lost > 0 {
		data = fmt.Appendf(data, "\n[%d bytes left out]\n", lost)
	}
	data = append(data, o.tail[max(from-tailStart, 0):]...)
	held := 0
	if isOpen {
		held = incompleteEnd(data)
	}
	return asText(data[:len(data)-held]), o.size - int64(held)
}

func incompleteEnd(data []byte) int {
	for n := 1; n < utf8.UTFMax && n <= len(data); n++ {
		if end := data[len(data)-n:]; utf8.RuneStart(end[0]) && !utf8.FullRune(end) {
			return n
		}
	}
	return 0
}

// asText puts one replacement character for each run of bytes that are NUL or no UTF-8.
func asText(data []byte) string {
	return strings.ToValidUTF8(strings.ReplaceAll(string(data), "\x00", "\xff"), "\uFFFD")
}
