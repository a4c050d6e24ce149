// Package lazy puts off the compiling of a package's regular expressions until they are used. A compiled one takes up
// to 200 KB, and most belong to a feature that is off or to a fault that never comes.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp returns a function that compiles the pattern at its first call, and panics if it is invalid.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
