package wire

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// PersonHeader names one of the people who share a login, percent-encoded. It belongs to the routes of [PersonPath].
const PersonHeader = "Oharness-Person"

// PersonPath returns the route that does for a person what path does for the login itself. The routes differ so that a
// gateway which does not know people answers [CodeNotFound], where it would ignore a header and act as the login.
func PersonPath(path string) string { return "/api/person" + strings.TrimPrefix(path, "/api") }

// PersonUser returns the user id of a person who shares the login of user. What it appends has a fixed length, so no
// two pairs have one id.
func PersonUser(user, person string) string {
	return fmt.Sprintf("%s#%x", user, sha256.Sum256([]byte(person)))
}
