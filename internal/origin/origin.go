// Package origin names the party that a URL belongs to. The operator, the harness and the gateway must agree on it,
// since it is the audience of a pod's token.
package origin

import (
	"net/url"
	"strings"
)

var defaultPorts = map[string]string{"http": ":80", "https": ":443"}

// Of returns the scheme, host and port of an http or https address in their usual spelling. It returns "" for anything
// else, and for a URL with a user, query or fragment.
func Of(address string) string {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil || parsed.Hostname() == "" || parsed.User != nil || strings.ContainsAny(address, "?#") {
		return ""
	}
	defaultPort, ok := defaultPorts[parsed.Scheme]
	if !ok {
		return ""
	}
	return parsed.Scheme + "://" + strings.TrimSuffix(strings.ToLower(parsed.Host), defaultPort)
}
