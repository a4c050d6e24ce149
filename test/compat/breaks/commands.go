package breaks

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Commands holds the flags of each command, such as "oharness serve".
type Commands map[string]Flags

// Flags holds the type of each flag, as in "--listen": "string", and the flag of each shorthand.
type Flags map[string]string

var (
	verbLine = regexp.MustCompile(`^  ([a-z][\w-]*) `)
	flagLine = regexp.MustCompile(`^  (?:(-\w), |    )(--[\w-]+)(?: (\w+))?(?:\[=.*?\])?(?:  |$)`)
)

// ParseHelp reads a command's verbs and flags from cobra's help.
func ParseHelp(help string) (verbs []string, flags Flags) {
	flags = Flags{}
	heading := ""
	for _, line := range strings.Split(help, "\n") {
		verb := verbLine.FindStringSubmatch(line)
		flag := flagLine.FindStringSubmatch(line)
		switch {
		case !strings.HasPrefix(line, " "):
			heading = line
		case verb != nil && strings.HasSuffix(heading, "Commands:"):
			verbs = append(verbs, verb[1])
		case flag != nil && strings.HasSuffix(heading, "Flags:"):
			shorthand, name, kind := flag[1], flag[2], cmp.Or(flag[3], "bool")
			flags[name] = kind
			if shorthand != "" {
				flags[shorthand] = name
			}
		}
	}
	return verbs, flags
}

// InCommands compares verbs and flags.
func InCommands(old, now Commands) []string {
	var found findings
	for _, command := range slices.Sorted(maps.Keys(old)) {
		flags, present := now[command]
		if !present {
			found.add(command, "removed")
			continue
		}
		for _, flag := range slices.Sorted(maps.Keys(old[command])) {
			if flags[flag] == "" {
				found.add(command+" "+flag, "removed")
				continue
			}
			found.ifChanged(command+" "+flag, "meaning", old[command][flag], flags[flag])
		}
	}
	return found
}
