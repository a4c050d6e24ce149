// Package lineage tells whether a memory at the gateway descends from a revision, or has been restored to before it.
//
// A run is a series of writes with no restart or restore between them. Its first revision is a random RUN, and the
// others are RUN.1, RUN.2 and so on. A lineage has the last revision of each run that led to a memory, oldest first.
package lineage

import (
	"slices"
	"strconv"
	"strings"
)

// Next returns the revision that follows in the same run.
func Next(revision string) string {
	run, number := split(revision)
	return run + "." + strconv.Itoa(number+1)
}

// Includes reports whether a revision is part of a lineage.
func Includes(lineage []string, revision string) bool {
	run, number := split(revision)
	return slices.ContainsFunc(lineage, func(last string) bool {
		lastRun, lastNumber := split(last)
		return run == lastRun && number <= lastNumber
	})
}

func split(revision string) (run string, number int) {
	run, digits, _ := strings.Cut(revision, ".")
	number, _ = strconv.Atoi(digits) // The first of a run has none.
	return run, number
}
