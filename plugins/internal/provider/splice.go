package provider

import (
	"encoding/json"
	"slices"
)

// This file is the only place that joins JSON by hand. encoding/json would scan a json.RawMessage again for each
// request, and a request repeats the whole conversation.

const fieldPunctuation = len(`,"":`)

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

// WithField returns a copy of a compact JSON object with one more field. The name must need no escaping.
func WithField(object []byte, name string, value []byte) []byte {
	extended := make([]byte, 0, len(object)+len(name)+len(value)+fieldPunctuation)
	extended = appendUpToValue(extended, object, name)
	extended = append(extended, value...)
	return append(extended, '}')
}

// WithArray is [WithField] for an array of the elements of all lists.
func WithArray(object []byte, name string, lists ...Elements) []byte {
	return Elements(nil).AppendWithArray(object, name, lists...)
}

// AppendWithArray adds what [WithArray] would return to the list, and so saves a copy.
func (e Elements) AppendWithArray(object []byte, name string, lists ...Elements) Elements {
	size := len(object) + len(name) + fieldPunctuation + len(",[]")
	for _, list := range lists {
		size += len(list) + len(",")
	}
	e = slices.Grow(e, size)
	if len(e) > 0 {
		e = append(e, ',')
	}
	e = appendUpToValue(e, object, name)
	e = append(e, '[')
	start := len(e)
	for _, list := range lists {
		if len(e) > start && len(list) > 0 {
			e = append(e, ',')
		}
		e = append(e, list...)
	}
	return append(e, "]}"...)
}

// appendUpToValue appends an object without its closing brace, and the name and colon of another field.
func appendUpToValue(to, object []byte, name string) []byte {
	to = append(to, object[:len(object)-1]...)
	if string(object) != "{}" {
		to = append(to, ',')
	}
	to = append(to, '"')
	to = append(to, name...)
	return append(to, `":`...)
}

// joinObjects returns the fields of two compact JSON objects as one. It may change the first, which must have a field.
// The second may be nil.
func joinObjects(first, second []byte) []byte {
	if len(second) <= len("{}") {
		return first
	}
	first[len(first)-1] = ','
	return append(first, second[1:]...)
}
