// Package lenient has config values that may be written as strings, as every field from a Secret's keys is.
package lenient

import (
	"encoding/json"
	"reflect"
	"strconv"
	"strings"
)

// Bool is a boolean, with or without quotes.
type Bool bool

// UnmarshalJSON leaves it to the decoder to name the field in its error.
func (b *Bool) UnmarshalJSON(data []byte) error {
	on, err := strconv.ParseBool(strings.Trim(string(data), `"`))
	if err != nil {
		return &json.UnmarshalTypeError{Type: reflect.TypeFor[bool]()}
	}
	*b = Bool(on)
	return nil
}
