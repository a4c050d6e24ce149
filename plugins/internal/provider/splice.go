package provider

import (
	"encoding/json"
	"slices"
)

// This file is the only place that joins JSON by hand. encoding/json would scan a json.RawMessage again for each
// request, and a request repeats the whole conversation.

// Elements is the inside of a JSON array: encoded values with commas between them. One encoded value is a list of one.
type Elements []byte

// Append adds encoded values to the list, which it may change as the built-in append does.
func (e Elements) Append(more Elements) Elements {
	if len(e) > 0 && len(more) > 0 {
		e = append(e, ',')
	}
	return append(e, more...)
}

// AppendValues encodes values and adds them to a list.
func AppendValues[T any](list Elements, values []T) (Elements, error) {
	for _, value := range values {
		encoded, err := json.Marshal(value)
		if err != nil {
			return nil, err
		}
		list = list.Append(encoded)
	}
	return list, nil
}

// WithField returns a copy of a compact JSON object with one more field, whose encoded value is given in pieces. The
// name must need no escaping.
func WithField(object []byte, name string, value ...[]byte) []byte {
	key := `"` + name + `":`
	if string(object) != "{}" {
		key = "," + key
	}
	pieces := [][]byte{object[:len(object)-1], []byte(key)}
	pieces = append(pieces, value...)
	pieces = append(pieces, []byte("}"))
	return slices.Concat(pieces...)
}

// WithArray is [WithField] for an array of the elements of all lists. It copies each byte once.
func WithArray(object []byte, name string, lists ...Elements) []byte {
	pieces := [][]byte{[]byte("[")}
	for _, list := range lists {
		if len(list) == 0 {
			continue
		}
		if len(pieces) > 1 {
			pieces = append(pieces, []byte(","))
		}
		pieces = append(pieces, list)
	}
	pieces = append(pieces, []byte("]"))
	return WithField(object, name, pieces...)
}
