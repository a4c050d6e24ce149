// Package breaks compares what a release offered with what is offered now. Each comparison returns one line for each
// thing that a user of the release would miss, and passes over additions.
package breaks

import (
	"regexp"
	"strings"
)

// InGoAPI picks from the output of "apidiff -m -incompatible" the changes outside test, hack and examples.
func InGoAPI(module, apidiffOutput string) []string {
	unpromised := regexp.MustCompile(
		`^- (package )?\(?\*?(\.|` + regexp.QuoteMeta(module) + `)/(test|hack|examples)[/.:]`)
	var found []string
	for line := range strings.Lines(apidiffOutput) {
		if strings.HasPrefix(line, "- ") && !unpromised.MatchString(line) {
			found = append(found, strings.TrimSpace(line[len("- "):]))
		}
	}
	return found
}
