package mcp

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/oharness/oharness-operator/internal/lazy"
)

// minRandom is the length from which a value can count as a secret by its looks alone.
const minRandom = 16

// These match a name in the form that snakeCase gives it.
var (
	secretName = lazy.Regexp(`(key|token|secret|password|passwd|passphrase|credential|cookie)s?\d*(_|$)|` +
		`(^|_)(auth|authorization|bearer|pass|pw|pwd|pat|pin|jwt|sig|signature|salt|session|creds)\d*(_|$)`)
	// settingName overrules secretName, as in TOKEN_FILE, AUTH_MODE and MAX_TOKENS.
	settingName = lazy.Regexp(`_(file|path|dir|url|uri|endpoint|host|port|domain|region|mode|type|method|name|` +
		`user|username|email|header|prefix|scopes?|provider|enabled|limit|timeout|ttl|length|size)$|` +
		`(^|_)(max|min|no|use|enable|disable)_|(project|space|partition|primary|sort)_keys?$`)
	wordStart = lazy.Regexp(`([a-z0-9])([A-Z])|[^A-Za-z0-9]+`)
)

// These match within a value.
var (
	assignment = lazy.Regexp(`([\w.-]+)["']?\s*[=:]\s*` +
		`(?:"([^"]+)"|'([^']+)'|((?i:bearer |basic |token )?[^\s"',;&?{]+))`)
	authorization = lazy.Regexp(`(?i)^(?:bearer|basic|token|bot|apikey)\s+(\S+)$`)
	userInfo      = lazy.Regexp(`(?:://([^\s/:@]*)|^([\w.-]+))(?::([^\s/]\S*))?@`)
	tokenLike     = lazy.Regexp(`[\w+-]+`)
	knownToken    = lazy.Regexp(`^(sk[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AKIA|AIza|eyJ)|` +
		`^[0-9a-fA-F-]{32,}$|[A-Za-z0-9]{28}|(?i:[b-df-hj-np-tv-xz]{7})`)
	camelCase = lazy.Regexp(`^[A-Z]?[a-z]+([A-Z][a-z]{2,})+\d*$`)
	filePath  = lazy.Regexp(`^(~|\.{0,2})/\.?[A-Za-z][a-z]*(/|$)`)
)

// secrets returns what must be kept out of results and logs.
func (e *endpoint) secrets() []string {
	var found []string
	for _, values := range []map[string]string{e.env, e.headers} {
		for name, value := range values {
			found = append(found, secretsIn(name, value)...)
		}
	}
	flag := ""
	for _, word := range e.commandLine {
		if strings.HasPrefix(word, "-") {
			found = append(found, secretsIn("", word)...)
			flag, _, _ = strings.Cut(word, "=")
		} else {
			found = append(found, secretsIn(flag, word)...)
		}
		if flag != word {
			flag = ""
		}
	}
	if e.address != nil {
		found = append(found, secretsIn("", e.address.String())...)
	}
	return found
}

// secretsIn judges a value by its name and by its looks. It finds secrets within a URL, a connection string or JSON.
func secretsIn(name, value string) []string {
	name = snakeCase(name)
	value = strings.TrimSpace(value)
	found := slices.Concat(credentialsIn(value), assignedSecretsIn(value))
	isCredentialsFile := strings.HasSuffix(name, "credentials") && filePath().MatchString(value)
	if isSecretName(name) && !isCredentialsFile && !isBooleanOrNull(value) {
		found = append(found, value)
		found = append(found, strings.FieldsFunc(value, func(r rune) bool { return r == '\n' || r == ',' })...)
	} else if strings.HasSuffix(name, "_id") || filePath().MatchString(value) {
		return found // An id or a path may look random, and a model needs it.
	}
	for _, token := range tokenLike().FindAllString(value, -1) {
		if !looksRandom(token) {
			continue
		}
		found = append(found, token)
		if !strings.ContainsAny(value, ": ") {
			found = append(found, value)
		}
	}
	return found
}

func snakeCase(name string) string {
	return strings.Trim(strings.ToLower(wordStart().ReplaceAllString(name, "${1}_${2}")), "_")
}

func isSecretName(name string) bool {
	return secretName().MatchString(name) && !settingName().MatchString(name)
}

func isBooleanOrNull(value string) bool {
	return slices.Contains([]string{"true", "false", "none", "null"}, strings.ToLower(value))
}

// credentialsIn returns those of an Authorization header and of URLs.
func credentialsIn(value string) []string {
	var found []string
	if match := authorization().FindStringSubmatch(value); match != nil {
		found = append(found, match[1])
		if decoded, err := base64.StdEncoding.DecodeString(match[1]); err == nil {
			_, password, _ := strings.Cut(string(decoded), ":")
			found = append(found, password)
		}
	}
	for _, match := range userInfo().FindAllStringSubmatch(value, -1) {
		user, password := match[1]+match[2], match[3]
		if password == "" {
			continue
		}
		plain, _ := url.PathUnescape(password) // A malformed escape is part of the password as it is written.
		found = append(found, password, plain, base64.StdEncoding.EncodeToString([]byte(user+":"+plain)))
	}
	return found
}

// assignedSecretsIn returns the values of the pairs whose names are those of secrets, as in "user=a password=b".
func assignedSecretsIn(text string) []string {
	var found []string
	for _, match := range assignment().FindAllStringSubmatch(text, -1) {
		value := match[2] + match[3] + match[4]
		if !isSecretName(snakeCase(match[1])) || isBooleanOrNull(value) {
			continue
		}
		plain, _ := url.QueryUnescape(value) // A malformed escape is part of the value as it is written.
		found = append(found, value, plain)
		found = append(found, credentialsIn(value)...)
	}
	return found
}

// looksRandom tells a token from words, numbers and versions, which seldom change between letters and digits.
func looksRandom(token string) bool {
	if len(token) < minRandom || camelCase().MatchString(token) {
		return false
	}
	changes := 0
	for i := 1; i < len(token); i++ {
		before, after := rune(token[i-1]), rune(token[i])
		if unicode.IsLetter(before) && unicode.IsDigit(after) || unicode.IsDigit(before) && unicode.IsLetter(after) ||
			unicode.IsLower(before) && unicode.IsUpper(after) {
			changes++
		}
	}
	return changes*5 >= len(token) || knownToken().MatchString(token)
}
