package breaks

import (
	"fmt"
	"reflect"
)

// findings collects breaks, each as "where: what".
type findings []string

func (f *findings) add(where, format string, args ...any) {
	*f = append(*f, where+": "+fmt.Sprintf(format, args...))
}

func (f *findings) ifChanged(where, aspect string, old, now any) {
	if !reflect.DeepEqual(old, now) {
		f.add(where, "%s changed from %#v to %#v", aspect, old, now)
	}
}
