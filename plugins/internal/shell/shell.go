// Package shell is the plugin shell: tools that run commands in a sandbox, which is a server that holds no secret.
package shell

import (
	"context"
	"errors"
	"net/url"
	"path/filepath"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/sandbox"
	"github.com/oharness/oharness-operator/plugins/internal/gitproxy"
	"github.com/oharness/oharness-operator/plugins/internal/sandboxlink"
)

const instructions = `# Shell
The shell tool runs commands in a sandbox. Each starts in this session's own folder, where files last as long as the
session does; the directory and variables of one command do not carry over to the next. There is no input and no
terminal, and the network may be closed. Run servers and long jobs with background, and read them with shell_output.`

type config struct {
	URL       string                `json:"url"`
	TokenFile string                `json:"tokenFile"`
	Git       []gitproxy.Repository `json:"git"`
}

func (c *config) Validate() error {
	address, err := url.Parse(c.URL)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return &plugin.FieldError{Field: "url", Problem: "must be an http or https URL"}
	}
	if !filepath.IsAbs(c.TokenFile) {
		return &plugin.FieldError{Field: "tokenFile", Problem: "must be an absolute path"}
	}
	return gitproxy.Validate(c.Git)
}

// Plugin returns shell. While it is active, the link holds its client.
func Plugin(link *sandboxlink.Link) plugin.Plugin {
	return plugin.Define("shell", "1.0.0", func(r *plugin.Registrar, c config) error {
		client := sandbox.NewClient(c.URL, c.TokenFile)
		link.Store(client)
		return errors.Join(
			r.OnDispose(func(context.Context) error {
				link.CompareAndSwap(client, nil)
				client.Close()
				return nil
			}),
			r.PromptSource(func(context.Context, plugin.PromptRequest) (string, error) { return instructions, nil }),
			offerGit(r, client, c.Git),
			tools{client, gitproxy.Origins(c.Git)}.register(r),
			r.Hooks(plugin.Hooks{SkillLoad: copySkill(client)}),
			newDeletions(r, client).register(r),
		)
	})
}
