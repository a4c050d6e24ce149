// Package webhost reads the names under which browsers reach a harness.
package webhost

import (
	"net/netip"
	"net/url"
	"strings"
	"unicode"
)

// Name returns the host of a name, a name with a port, or a URL, in lower case. It returns "" for anything that a
// browser would not send as a host, such as a pattern.
func Name(text string) string {
	text = strings.ToLower(strings.TrimSpace(text))
	if _, err := netip.ParseAddr(text); err == nil {
		return text
	}
	if !strings.Contains(text, "://") {
		text = "//" + text
	}
	address, err := url.Parse(text)
	if err != nil || strings.ContainsFunc(address.Hostname(), neverInHost) {
		return ""
	}
	return address.Hostname()
}

// IsInternal reports whether a name is a Service's or has no dot, and so is in no public DNS.
func IsInternal(name string) bool {
	return !strings.Contains(name, ".") || strings.HasSuffix(name, ".svc") ||
		strings.HasSuffix(name, ".svc.cluster.local")
}

func neverInHost(c rune) bool { return c == '*' || c > unicode.MaxASCII }
