// Package subject tells tools that have a subject for permission rules from those that have none.
package subject

import (
	"encoding/json"
	"reflect"
)

// None is the Subject of a tool that plugin.Func makes from an input without one. Programs may call it, so it is not nil.
func None(json.RawMessage) string { return "" }

// Exists reports whether a tool's Subject function can give a subject.
func Exists(derive func(json.RawMessage) string) bool {
	return derive != nil && reflect.ValueOf(derive).Pointer() != reflect.ValueOf(None).Pointer()
}
