// Package subject tells tools that have a subject for permission rules from those that have none.
package subject

import (
	"encoding/json"
	"reflect"
)

// None is the Subject of a tool that plugin.Func makes from an input without one. It stands in for nil because
// programs may call it.
func None(json.RawMessage) string { return "" }

// Exists reports whether a tool's Subject function can give a subject.
func Exists(derive func(json.RawMessage) string) bool {
	return derive != nil && reflect.ValueOf(derive).Pointer() != reflect.ValueOf(None).Pointer()
}
