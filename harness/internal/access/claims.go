package access

import (
	"cmp"
	"encoding/json"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
)

// maxName is the size of a person's or a key's name, in bytes.
const maxName = 320

// claims are what an issuer says of a person.
type claims map[string]json.RawMessage

func usernameClaim(settings *config.OIDC) string { return cmp.Or(settings.UsernameClaim, "email") }

func groupsClaim(settings *config.OIDC) string { return cmp.Or(settings.GroupsClaim, "groups") }

// text returns a claim that is a string, or else "".
func (c claims) text(name string) string {
	var text string
	_ = json.Unmarshal(c[name], &text) // What is missing or of another type leaves it empty.
	return text
}

func (c claims) identity(settings *config.OIDC) (Identity, error) {
	claim := usernameClaim(settings)
	name := c.text(claim)
	if !isName(name) {
		const format = "the issuer gave no %q of at most %d bytes of printable text; see access.oidc.usernameClaim"
		return Identity{}, api.CodeUnauthorized.Errorf(format, claim, maxName)
	}
	isVerified := string(c["email_verified"]) == "true" || c.text("email_verified") == "true"
	if claim == "email" && !isVerified {
		return Identity{}, api.CodeUnauthorized.Errorf("the issuer does not say that this email address is verified; " +
			"if it never does, set access.oidc.usernameClaim to a claim that people cannot choose")
	}
	// One group may come as a string and several as a list, as an audience does.
	var groups jwt.Audience
	if err := json.Unmarshal(c[groupsClaim(settings)], &groups); err != nil {
		groups = nil
	}
	return Identity{Name: "user:" + name, Groups: groups}, nil
}

// isName also refuses U+FFFD, which JSON puts for any bytes that it cannot read, so that no two names become one.
func isName(name string) bool {
	isUnfit := func(c rune) bool { return !unicode.IsPrint(c) || c == utf8.RuneError }
	return name != "" && len(name) <= maxName && !strings.ContainsFunc(name, isUnfit)
}
