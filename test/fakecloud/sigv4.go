package fakecloud

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

var authorization = regexp.MustCompile(`^AWS4-HMAC-SHA256 Credential=(\S+), ?SignedHeaders=(\S+), ?Signature=(\w+)$`)

// isSignedBy verifies a signature of version 4, by the steps of "Create a signed AWS API request".
func isSignedBy(r *http.Request, keyID string) bool {
	parts := authorization.FindStringSubmatch(r.Header.Get("Authorization"))
	date := r.Header.Get("X-Amz-Date")
	signedAt, err := time.Parse("20060102T150405Z", date)
	if parts == nil || err != nil || time.Since(signedAt).Abs() > 5*time.Minute {
		return false
	}
	scope := signedAt.Format("20060102") + "/" + Region + "/bedrock/aws4_request"
	key := []byte("AWS4secret-of-" + keyID)
	for part := range strings.SplitSeq(scope, "/") {
		key = sign(key, part)
	}
	signed := strings.Split(parts[2], ";")
	toSign := fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", date, scope, sha256.Sum256(canonicalRequest(r, signed)))
	return parts[1] == keyID+"/"+scope && slices.Contains(signed, "host") && slices.Contains(signed, "x-amz-date") &&
		parts[3] == fmt.Sprintf("%x", sign(key, toSign))
}

func canonicalRequest(r *http.Request, signed []string) []byte {
	// Every service but S3 encodes the path as it was sent once more.
	path := strings.ReplaceAll(url.QueryEscape(r.URL.EscapedPath()), "%2F", "/")
	query := strings.ReplaceAll(r.URL.Query().Encode(), "+", "%20")
	canonical := fmt.Appendf(nil, "%s\n%s\n%s\n", r.Method, path, query)
	for _, name := range signed {
		value := strings.Join(r.Header.Values(name), ",")
		if name == "host" {
			value = r.Host
		}
		canonical = fmt.Appendf(canonical, "%s:%s\n", name, strings.Join(strings.Fields(value), " "))
	}
	return fmt.Appendf(canonical, "\n%s\n%x", strings.Join(signed, ";"), sha256.Sum256(readBody(r)))
}

func sign(key []byte, text string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return mac.Sum(nil)
}
