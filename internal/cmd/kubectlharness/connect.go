package kubectlharness

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/client"
	"github.com/oharness/oharness-operator/internal/document"
	"github.com/oharness/oharness-operator/internal/origin"
)

// connect returns a client once the harness has answered it.
func (a *app) connect(ctx context.Context, name string) (*client.Client, error) {
	c := &client.Client{URL: a.url, Token: strings.TrimSpace(os.Getenv("OHARNESS_TOKEN"))}
	if a.tokenFile != "" {
		token, err := document.ReadSecret(a.tokenFile)
		if err != nil {
			return nil, err
		}
		c.Token = token
	}
	ping := func() error {
		_, err := c.Models(ctx)
		return err
	}
	if a.url != "" {
		if origin.Of(a.url) == "" {
			return nil, errors.New("--url must be an http or https address")
		}
		err := ping()
		if isTransient(err) && a.awaitsURL || isGatewayError(err) {
			err = a.withRetry(ctx, ping)
		}
		if codeOf(err) != api.CodeUnauthorized {
			return c, err
		}
		if c.Token != "" || name == "" {
			return nil, errors.New("the harness needs its token: " +
				"give --token-file, $OHARNESS_TOKEN, or the NAME of its Harness")
		}
	}
	k, err := a.kube()
	if err != nil {
		return nil, err
	}
	c.User = k.user(ctx)
	if a.url == "" {
		c.URL = "http://localhost"
		c.HTTP = (&tunnel{kube: k, name: name}).httpClient()
	}
	return c, a.withRetry(ctx, func() (err error) {
		if c.Token == "" {
			c.Token, err = k.token(ctx, name)
		}
		if err != nil {
			return err
		}
		return ping()
	})
}
