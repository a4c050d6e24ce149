package document

import (
	"encoding/json"
	"errors"
	"reflect"

	strictjson "sigs.k8s.io/json"

	"github.com/oharness/oharness-operator/internal/lazy"
)

// Fault is why a document does not fit its type. It holds no value.
type Fault struct {
	Field   string
	Problem string
}

func (f *Fault) Error() string { return f.Field + " " + f.Problem }

// fieldPath is what the path of a mistyped field looks like. A key of any other form may be a misplaced secret, as in
// "apiKey:sk-123" without its space.
var fieldPath = lazy.Regexp(`^[A-Za-z_]{1,24}\d?(\[\d+\])?(\.[A-Za-z_]{1,24}\d?(\[\d+\])?)*$`)

// Decode decodes JSON into target. It refuses unknown and repeated fields, and the case of a name counts.
func Decode(data json.RawMessage, target any) *Fault {
	strict, err := strictjson.UnmarshalStrict(data, target)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return &Fault{Field: safeFieldName(mismatch.Field), Problem: "must be " + describeType(mismatch.Type)}
	}
	if err != nil {
		return &Fault{Field: safeFieldName(""), Problem: "has a value of the wrong form"}
	}
	if len(strict) == 0 {
		return nil
	}
	fault := &Fault{Field: safeFieldName(""), Problem: "is unknown or repeated"}
	if field, ok := errors.AsType[strictjson.FieldError](strict[0]); ok {
		fault.Field = safeFieldName(field.FieldPath())
	}
	return fault
}

func safeFieldName(field string) string {
	if fieldPath().MatchString(field) {
		return field
	}
	return "a field"
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice, reflect.Array:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "a mapping"
	default:
		if t.Name() == "Duration" {
			return `a duration such as "30m"`
		}
		return "a number"
	}
}

// Load reads a JSON or YAML mapping into target, as strictly as [Decode].
func Load(data []byte, target any) error {
	object, err := Object(data)
	if err != nil {
		return err
	}
	if fault := Decode(object, target); fault != nil {
		return fault
	}
	return nil
}
