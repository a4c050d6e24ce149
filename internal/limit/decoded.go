package limit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/buger/jsonparser"
)

const (
	// smallJSON is a size that decodes to a few MiB at most, whatever it holds.
	smallJSON = 64 << 10
	// mapEntryBytes is about what an entry of a map takes beside its text, with its share of the map.
	mapEntryBytes = 200
)

// DecodesPast reports whether JSON would take more than about that many bytes of memory as a T, without decoding it.
// Fields that T lacks take none, and the "{}," in a list may take hundreds. It is false for invalid or small JSON.
func DecodesPast[T any](data []byte, limit int) bool {
	if len(data) <= smallJSON || !json.Valid(data) {
		return false
	}
	return scale{limit}.size(bytes.TrimSpace(data), reflect.TypeFor[T]()) > limit
}

// scale may stop counting past its limit.
type scale struct{ limit int }

func (s scale) size(value []byte, as reflect.Type) int {
	isObject := bytes.HasPrefix(value, []byte("{"))
	isArray := bytes.HasPrefix(value, []byte("["))
	switch {
	case as.Kind() == reflect.Pointer:
		return int(as.Elem().Size()) + s.size(value, as.Elem())
	case reflect.PointerTo(as).Implements(reflect.TypeFor[json.Unmarshaler]()):
		return unescapedSize(value)
	case isObject && (as.Kind() == reflect.Struct || as.Kind() == reflect.Map):
		return s.objectSize(value, as)
	case isArray && as.Kind() == reflect.Slice:
		return s.arraySize(value, as.Elem())
	default:
		return unescapedSize(value)
	}
}

func (s scale) objectSize(object []byte, as reflect.Type) (size int) {
	err := jsonparser.ObjectEach(object, func(name, value []byte, _ jsonparser.ValueType, _ int) error {
		size += len(name)
		if size > s.limit {
			return ErrTooLarge
		}
		if as.Kind() == reflect.Map {
			size += mapEntryBytes + s.size(value, as.Elem())
		} else if field, ok := fieldType(as, string(name)); ok {
			size += s.size(value, field)
		}
		return nil
	})
	if err != nil {
		return max(size, len(object))
	}
	return size
}

func (s scale) arraySize(array []byte, element reflect.Type) (size int) {
	_, err := jsonparser.ArrayEach(array, func(value []byte, _ jsonparser.ValueType, _ int, _ error) {
		if size <= s.limit {
			size += int(element.Size()) + s.size(value, element)
		}
	})
	if err != nil {
		return max(size, len(array))
	}
	return size
}

// fieldType finds the field of a struct into which a name is decoded.
func fieldType(in reflect.Type, name string) (reflect.Type, bool) {
	for field := range in.Fields() {
		tagged, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous && field.Type.Kind() == reflect.Struct {
			if found, ok := fieldType(field.Type, name); ok {
				return found, true
			}
		} else if strings.EqualFold(cmp.Or(tagged, field.Name), name) {
			return field.Type, true
		}
	}
	return nil, false
}

// unescapedSize is the size of valid JSON, with each escape counted as the character that it stands for.
func unescapedSize(text []byte) (size int) {
	for {
		before, escape, found := bytes.Cut(text, []byte(`\`))
		size += len(before)
		switch {
		case !found:
			return size
		case escape[0] == 'u':
			size += characterSize(escape[1:5])
			text = escape[5:]
		default:
			size++
			text = escape[1:]
		}
	}
}

func characterSize(hex []byte) int {
	code, _ := strconv.ParseInt(string(hex), 16, 32) // The JSON is valid.
	if utf16.IsSurrogate(rune(code)) {
		return utf8.UTFMax / 2
	}
	return utf8.RuneLen(rune(code))
}
