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
	"slices"
	"strings"
	"syscall"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/lazy"
)

const (
	maxQuote = 400
	// minLeakLength is how much of a secret a server's message must repeat to be withheld.
	minLeakLength = 8
	// minQuerySecret is the length below which a value in a query is taken for a setting.
	minQuerySecret = 5
)

var (
	urls = lazy.Regexp(`(?i)\b[a-z][a-z0-9+.-]*://\S+`)
	// foreignKey finds a credential that is not ours, such as the one that a gateway has for its provider.
	foreignKey = lazy.Regexp(`(?i)api[ _-]?key( provided)?\W{0,2}[:=]|\bbearer \S|\bsk-\S|\bAIza\S`)
)

var summaries = map[plugin.ModelErrorKind]string{
	plugin.ModelContextOverflow: "the conversation is too long for the model",
	plugin.ModelOutOfQuota:      "the model provider's quota or credit is used up",
	plugin.ModelUnauthorized:    "the model provider refused the key; check apiKey",
	plugin.ModelRateLimited:     "the model provider is limiting the rate of requests",
	plugin.ModelUnavailable:     "the model provider failed",
	plugin.ModelRejected:        "the model provider rejected the request",
}

// modelError quotes the server's message, unless that may hold a secret.
func (f *Fault) modelError(secrets []string) *plugin.ModelError {
	kind := f.kind()
	message := summaries[kind]
	if f.StatusCode != 0 {
		message += fmt.Sprintf(" (HTTP %d)", f.StatusCode)
	}
	quote := urls().ReplaceAllString(f.Message, "[URL]")
	// A refusal of a key often quotes both its ends.
	mayLeak := kind == plugin.ModelUnauthorized || containsSecret(quote, secrets) || foreignKey().MatchString(quote)
	if quote != "" && !mayLeak {
		message += fmt.Sprintf(": %.*s", maxQuote, quote)
	}
	return &plugin.ModelError{Kind: kind, Message: message, RetryAfter: f.retryAfter()}
}

// toModelError returns what a user may see of an error. It never uses the error's own text, which may hold the URL.
func toModelError(err error, model string, secrets []string) error {
	if fault, ok := errors.AsType[*Fault](err); ok {
		modelErr := fault.modelError(secrets)
		modelErr.NoSuchModel = fault.lacksModel(model)
		return modelErr
	}
	_, unknownHost := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case tooLarge:
		return rejected(fmt.Sprintf("the model's reply is larger than %d MiB", maxReply>>20))
	case errors.Is(err, bufio.ErrTooLong):
		return rejected(fmt.Sprintf("a line of the model's reply is longer than the limit of %d MiB", maxLine>>20))
	case errors.Is(err, ErrTooManyCalls):
		return rejected(ErrTooManyCalls.Error())
	case errors.Is(err, ErrCut), errors.Is(err, io.ErrUnexpectedEOF):
		return unavailable(ErrCut.Error())
	case errors.Is(err, ErrGarbled):
		return unavailable(ErrGarbled.Error())
	case unknownHost:
		return unavailable("the name of the model's server does not resolve")
	case errors.Is(err, syscall.ECONNREFUSED):
		return unavailable("the model's server refused the connection")
	case untrusted:
		return rejected("the certificate of the model's server is not trusted; add its CA")
	default:
		return unavailable("the connection to the model's server failed")
	}
}

func rejected(message string) error {
	return &plugin.ModelError{Kind: plugin.ModelRejected, Message: message}
}

func unavailable(message string) error {
	return &plugin.ModelError{Kind: plugin.ModelUnavailable, Message: message}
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
		if len(base.Path) >= minLeakLength {
			secrets = append(secrets, base.Path)
		}
	}
	return secrets
}

func containsSecret(text string, secrets []string) bool {
	for _, secret := range secrets {
		length := min(len(secret), minLeakLength)
		for i := 0; length > 0 && i+length <= len(secret); i++ {
			if strings.Contains(text, secret[i:i+length]) {
				return true
			}
		}
	}
	return false
}
