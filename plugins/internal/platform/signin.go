package platform

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/oharness/oharness-operator/harness/plugin"
)

const (
	signInTimeout = 10 * time.Second
	// renewalMargin is how long before its end a credential is renewed, if that is less than half its life.
	renewalMargin  = 5 * time.Minute
	maxTokenAnswer = 1 << 20
)

// credential is a bearer token, or AWS's keys with their session token.
type credential struct {
	token, keyID, secretKey string
	// expires is zero for keys that last.
	expires, renewAt time.Time
}

// missingIdentity says what to set so that there is something to sign in with.
type missingIdentity string

func (m missingIdentity) Error() string { return string(m) }

// errTryLater is a refusal by a token service that says nothing about the identity.
var errTryLater = errors.New("the token service asks for another try")

// SignIn gets a credential, unless there is one. It fails with a [plugin.ModelError], or because ctx has ended.
func (c *Cloud) SignIn(ctx context.Context) error {
	_, err := c.credential(ctx)
	return err
}

// credential has calls that come together share one sign-in, which none of them can cancel for the others.
func (c *Cloud) credential(ctx context.Context) (*credential, error) {
	current := c.current.Load()
	if current != nil && (current.expires.IsZero() || time.Now().Before(current.renewAt)) {
		return current, nil
	}
	renewed := c.renewal.DoChan("", func() (any, error) { return c.renew(context.WithoutCancel(ctx)) })
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case result := <-renewed:
		if result.Err != nil && current != nil && time.Now().Before(current.expires) {
			return current, nil
		}
		fresh, _ := result.Val.(*credential)
		return fresh, result.Err
	}
}

func (c *Cloud) renew(ctx context.Context) (_ *credential, err error) {
	ctx, cancel := context.WithTimeout(ctx, signInTimeout)
	defer cancel()
	service := &tokenService{transport: c.transport.Clone()}
	defer service.transport.CloseIdleConnections()
	defer func() {
		if recover() != nil { // The host contains no panic of this goroutine.
			err = service.modelError(c.config.Platform, errTryLater)
		}
	}()
	var fresh credential
	switch c.config.Platform {
	case Azure:
		fresh, err = c.signInToAzure(ctx, service)
	case Bedrock:
		fresh, err = c.signInToAWS(ctx, service)
	default:
		fresh, err = c.signInToGoogle(ctx, service)
	}
	if err != nil || fresh.token == "" && fresh.keyID == "" {
		return nil, service.modelError(c.config.Platform, err)
	}
	fresh.renewAt = fresh.expires.Add(-min(renewalMargin, time.Until(fresh.expires)/2))
	c.current.Store(&fresh)
	return &fresh, nil
}

// tokenService carries the requests of one sign-in. It notes how the last one ended, since the libraries' errors each
// say that in another way, and their texts may hold credentials.
type tokenService struct {
	transport *http.Transport
	asked     atomic.Bool
	// status is zero for a request that got no answer.
	status atomic.Int64
}

func (s *tokenService) RoundTrip(request *http.Request) (*http.Response, error) {
	s.asked.Store(true)
	s.status.Store(0)
	response, err := s.transport.RoundTrip(request)
	if err == nil {
		s.status.Store(int64(response.StatusCode))
		response.Body = http.MaxBytesReader(nil, response.Body, maxTokenAnswer)
	}
	return response, err
}

func (s *tokenService) client() *http.Client {
	return &http.Client{
		Transport: s, Timeout: signInTimeout,
		// A redirect would carry the proof of identity to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// nodeClient is for a service of the node, which a proxy cannot reach.
func (s *tokenService) nodeClient() *http.Client {
	s.transport.Proxy = nil
	return s.client()
}

func (s *tokenService) modelError(platform string, err error) error {
	status := s.status.Load()
	missing, isMissing := errors.AsType[missingIdentity](err)
	refused := status >= 400 && status < 500 && status != http.StatusRequestTimeout &&
		status != http.StatusTooManyRequests && !errors.Is(err, errTryLater)
	kind := plugin.ModelUnauthorized
	var cause string
	switch {
	case isMissing:
		cause = string(missing)
	case !s.asked.Load():
		cause = "the key, or the token file or settings of the workload identity, cannot be used"
	case refused:
		cause = fmt.Sprintf("the token service refused (HTTP %d); check the key, or that the cloud trusts the "+
			"pod's ServiceAccount", status)
	case status == 0:
		kind = plugin.ModelUnavailable
		cause = "the token service cannot be reached"
	default:
		kind = plugin.ModelUnavailable
		cause = fmt.Sprintf("the token service gave no token (HTTP %d)", status)
	}
	return &plugin.ModelError{Kind: kind, Message: "the sign-in for " + platform + " failed: " + cause}
}
