package breaks

import (
	"fmt"
	"maps"
	"slices"
)

// InJSON compares two decoded JSON values. Objects may have gained fields, and nothing else may differ.
func InJSON(old, now any) []string {
	var found findings
	found.inJSON("$", old, now)
	return found
}

func (f *findings) inJSON(path string, old, now any) {
	oldObject, wasObject := old.(map[string]any)
	newObject, isObject := now.(map[string]any)
	oldList, wasList := old.([]any)
	newList, isList := now.([]any)
	switch {
	case wasObject && isObject:
		for _, name := range slices.Sorted(maps.Keys(oldObject)) {
			value, present := newObject[name]
			if !present {
				f.add(path+"."+name, "removed")
				continue
			}
			f.inJSON(path+"."+name, oldObject[name], value)
		}
	case wasList && isList:
		f.ifChanged(path, "length", len(oldList), len(newList))
		for i := range min(len(oldList), len(newList)) {
			f.inJSON(fmt.Sprintf("%s[%d]", path, i), oldList[i], newList[i])
		}
	default:
		f.ifChanged(path, "value", old, now)
	}
}
