package platform

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/singleflight"

	"github.com/oharness/oharness-operator/harness/plugin"
)

// Cloud authorizes the requests of one provider.
type Cloud struct {
	config    Config
	api       API
	transport *http.Transport

	current atomic.Pointer[credential]
	renewal singleflight.Group
}

// Next sends a request on.
type Next = func(*http.Request) (*http.Response, error)

// Send authorizes a request with the key or, without one, with the credential of a sign-in. Bedrock's event stream
// comes back as server-sent events. A failed sign-in is a [plugin.ModelError].
func (c *Cloud) Send(request *http.Request, key plugin.Secret, next Next) (response *http.Response, err error) {
	request.Header.Del("Authorization")
	request.Header.Del("X-Api-Key")
	switch {
	case key == "":
		response, err = c.sendSignedIn(request, next)
	case c.config.Platform == Azure:
		request.Header.Set(c.api.AzureKeyHeader, string(key))
		response, err = next(request)
	default:
		request.Header.Set("Authorization", "Bearer "+string(key))
		response, err = next(request)
	}
	if err == nil && response.StatusCode == http.StatusOK &&
		strings.HasPrefix(response.Header.Get("Content-Type"), eventStreamType) {
		response.Body = newEventReader(response.Body)
		response.Header.Set("Content-Type", "text/event-stream")
	}
	return response, err
}

// sendSignedIn signs in once more if a credential from earlier is refused, since it may have ended before its time.
func (c *Cloud) sendSignedIn(request *http.Request, next Next) (*http.Response, error) {
	var body bytes.Buffer
	if request.Body != nil {
		body.Grow(int(max(request.ContentLength, 0)) + bytes.MinRead)
		if _, err := body.ReadFrom(request.Body); err != nil {
			return nil, err
		}
	}
	earlier := c.current.Load()
	for {
		used, err := c.credential(request.Context())
		if err != nil {
			return nil, err
		}
		response, err := c.sendWith(used, request, body.Bytes(), next)
		if err != nil || !isRefusal(response) || used != earlier || used.expires.IsZero() {
			return response, err
		}
		_ = response.Body.Close()
		c.current.CompareAndSwap(used, nil)
		earlier = nil
	}
}

func isRefusal(response *http.Response) bool {
	return response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden
}

func (c *Cloud) sendWith(used *credential, request *http.Request, body []byte, next Next) (*http.Response, error) {
	request = request.Clone(request.Context())
	if len(body) > 0 {
		request.Body = io.NopCloser(bytes.NewReader(body))
	}
	if c.config.Platform != Bedrock {
		request.Header.Set("Authorization", "Bearer "+used.token)
	} else if err := c.signForAWS(request, body, used); err != nil {
		return nil, err
	}
	return next(request)
}

// Secrets returns the values of the present credential, which an error must not repeat.
func (c *Cloud) Secrets() []string {
	if current := c.current.Load(); current != nil {
		return []string{current.token, current.keyID, current.secretKey}
	}
	return nil
}
