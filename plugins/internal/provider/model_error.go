package provider

import (
	"bufio"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/oharness/oharness-operator/harness/plugin"
)

const (
	maxQuote = 400
	// echoLength is how much of a secret a server's message must repeat to be withheld.
	echoLength = 8
	// minQuerySecret is the length below which a value in a query is taken for a setting.
	minQuerySecret = 5
)

var (
	urls = regexp.MustCompile(`(?i)\b[a-z][a-z0-9+.-]*://\S+`)
	// foreignKey finds a credential that is not ours, such as the one that a gateway has for its provider.
	foreignKey = regexp.MustCompile(`(?i)api[ _-]?key( provided)?\W{0,2}[:=]|\bbearer \S|\bsk-\S|\bAIza\S`)
)

func (f *Fault) explain(secrets []string) *plugin.ModelError {
	kind := f.kind()
	message := map[plugin.ModelErrorKind]string{
		plugin.ModelContextOverflow: "the conversation is too long for the model",
		plugin.ModelOutOfQuota:      "the model provider's quota or credit is used up",
		plugin.ModelUnauthorized:    "the model provider refused the key; check apiKey",
		plugin.ModelRateLimited:     "the model provider is limiting the rate of requests",
		plugin.ModelUnavailable:     "the model provider failed",
		plugin.ModelRejected:        "the model provider rejected the request",
	}[kind]
	if f.StatusCode != 0 {
		message += fmt.Sprintf(" (HTTP %d)", f.StatusCode)
	}
	// A refusal of a key often quotes both its ends.
	quote := urls.ReplaceAllString(f.Message, "[URL]")
	if quote != "" && kind != plugin.ModelUnauthorized && !echoes(quote, secrets) && !foreignKey.MatchString(quote) {
		message += fmt.Sprintf(": %.*s", maxQuote, quote)
	}
	return &plugin.ModelError{Kind: kind, Message: message, RetryAfter: f.retryAfter()}
}

// explain words an error without its text, which may hold the URL.
func explain(err error, secrets []string) error {
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fault.explain(secrets)
	}
	explained := &plugin.ModelError{Kind: plugin.ModelUnavailable, Message: "the connection to the model's server failed"}
	_, unknownHost := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, endless := errors.AsType[*http.MaxBytesError](err)
	switch {
	case endless:
		explained.Kind, explained.Message = plugin.ModelRejected, fmt.Sprintf("the model's reply is larger than %d MiB", maxReply>>20)
	case errors.Is(err, bufio.ErrTooLong):
		explained.Kind = plugin.ModelRejected
		explained.Message = fmt.Sprintf("a line of the model's reply is longer than the limit of %d MiB", maxLine>>20)
	case errors.Is(err, ErrTooManyCalls):
		explained.Kind, explained.Message = plugin.ModelRejected, ErrTooManyCalls.Error()
	case errors.Is(err, ErrCut), errors.Is(err, io.ErrUnexpectedEOF):
		explained.Message = ErrCut.Error()
	case errors.Is(err, ErrGarbled):
		explained.Message = ErrGarbled.Error()
	case unknownHost:
		explained.Message = "the name of the model's server does not resolve"
	case errors.Is(err, syscall.ECONNREFUSED):
		explained.Message = "the model's server refused the connection"
	case untrusted:
		explained.Kind, explained.Message = plugin.ModelRejected, "the certificate of the model's server is not trusted; add its CA"
	}
	return explained
}

func secretsOf(baseURL string, key plugin.Secret) []string {
	secrets := []string{string(key), url.QueryEscape(string(key))}
	if base, err := url.Parse(baseURL); err == nil {
		password, _ := base.User.Password()
		secrets = append(secrets, base.User.Username(), password, base.RawQuery)
		isSetting := func(value string) bool { return len(value) < minQuerySecret }
		for _, values := range base.Query() {
			secrets = append(secrets, slices.DeleteFunc(values, isSetting)...)
		}
		if len(base.Path) >= echoLength {
			secrets = append(secrets, base.Path)
		}
	}
	return secrets
}

func echoes(text string, secrets []string) bool {
	for _, secret := range secrets {
		length := min(len(secret), echoLength)
		for i := 0; length > 0 && i+length <= len(secret); i++ {
			if strings.Contains(text, secret[i:i+length]) {
				return true
			}
		}
	}
	return false
}
