// Package shellline finds the commands of a shell line, for permission rules to match.
package shellline

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"github.com/oharness/oharness-operator/internal/lazy"
)

// The parser recurses, so it is given no line past these limits.
const (
	maxLine     = 16 << 10
	maxBrackets = 256
)

// Commands returns each command of a line, nested ones too, as its words without their quotes, joined by spaces.
// The list is complete if the line does nothing but run these commands, in bash and in a POSIX shell alike.
func Commands(line string) (commands []string, complete bool) {
	brackets := strings.Count(line, "(") + strings.Count(line, "{") + strings.Count(line, "[")
	if len(line) > maxLine || brackets > maxBrackets {
		return guessCommands(line), false
	}
	bash, err := read(line, syntax.LangBash)
	if err != nil {
		return guessCommands(line), false
	}
	posix, err := read(line, syntax.LangPOSIX)
	if err != nil {
		return append(bash.commands, guessCommands(line)...), false
	}
	if !slices.Equal(bash.commands, posix.commands) {
		return append(bash.commands, posix.commands...), false
	}
	if !isReadExactly(line, bash.commands) {
		return append(bash.commands, guessCommands(line)...), false
	}
	return bash.commands, bash.plain && posix.plain && !hasComment(line, bash.commands)
}

// isReadExactly reports whether the line is free of what the parser treats otherwise than a shell does: it skips
// some control characters, and has its own view of a continuation within a token or a comment.
func isReadExactly(line string, commands []string) bool {
	isSkipped := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
	if !utf8.ValidString(line) || strings.ContainsFunc(line, isSkipped) {
		return false
	}
	continuations := strings.Count(line, "\\\n")
	if continuations == 0 {
		return true
	}
	return continuations == strings.Count(line, " \\\n") && !hasComment(line, commands)
}

// hasComment reports whether a "#" is in no command. To take a command for a comment would hide it.
func hasComment(line string, commands []string) bool {
	return strings.Count(line, "#") != strings.Count(strings.Join(commands, ""), "#")
}

// leaders matches the keywords and assignments that stand before a command.
var leaders = lazy.Regexp(`^(?:(?:[!{]|if|then|elif|else|while|until|do|time|\w+=\S*) )+`)

// guessCommands cuts a line at all that may end a command. A shell runs the lines before a syntax error, so deny
// rules need something to match there too.
func guessCommands(line string) []string {
	if !strings.Contains(line, "#") { // A comment is not continued.
		line = strings.ReplaceAll(line, "\\\n", "")
	}
	bare := strings.NewReplacer(`\`, "", `"`, "", "'", "").Replace(line)
	var commands []string
	for piece := range strings.FieldsFuncSeq(bare, func(r rune) bool { return strings.ContainsRune(";&|()`\n", r) }) {
		command := strings.Join(strings.Fields(piece), " ")
		commands = append(commands, command[len(leaders().FindString(command)):])
	}
	return commands
}
