// Package names holds the forms of the names that plugins choose.
package names

import "regexp"

var (
	id      = regexp.MustCompile(`^[a-z0-9._-]+$`)
	version = regexp.MustCompile(`^[A-Za-z0-9.+_-]+$`)
	tool    = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)
	skill   = regexp.MustCompile(`^[a-z0-9-]+$`)
)

// ID reports whether s can be the id of a plugin, a provider, a page or a bundle.
func ID(s string) bool { return len(s) <= 63 && id.MatchString(s) }

// Version reports whether s can be the version of a plugin.
func Version(s string) bool { return len(s) <= 64 && version.MatchString(s) }

// Tool reports whether every model provider accepts s as the name of a tool.
func Tool(s string) bool { return len(s) <= 64 && tool.MatchString(s) }

// Skill reports whether s can be the name of a plugin's skill.
func Skill(s string) bool { return len(s) <= 64 && skill.MatchString(s) }
