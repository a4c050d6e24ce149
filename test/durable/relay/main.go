// Command relay is a module whose tools pass each call on to a URL, so that a test sees them run from outside the
// harness's process.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/plugin/module"
)

type config struct {
	URL string `json:"url"`
}

type input struct {
	Key  string `json:"key"`
	Size int    `json:"size,omitempty"`
}

func main() {
	module.Serve(plugin.Define("relay", "1.0.0", func(r *plugin.Registrar, c config) error {
		return errors.Join(
			r.Tool(plugin.Func("relay_read", "Read", c.relay, plugin.ReadOnly)),
			r.Tool(plugin.Func("relay_write", "Write", c.relay)),
			r.Tool(plugin.Func("relay_publish", "Publish", c.relay)),
		)
	}))
}

func (c config) relay(ctx context.Context, in input) (string, error) {
	url := fmt.Sprintf("%s?key=%s&size=%d", c.URL, in.Key, in.Size)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, nil)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return string(text), err
}
