package shell

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/sandbox"
	"github.com/oharness/oharness-operator/plugins/internal/gitproxy"
)

// offerGit serves the sandbox's git while the plugin runs, and tells the model what it can reach.
func offerGit(r *plugin.Registrar, client *sandbox.Client, repositories []gitproxy.Repository) error {
	if len(repositories) == 0 {
		return nil
	}
	log := r.Logger()
	proxy := gitproxy.New(repositories, log)
	prompt := describeRepositories(repositories)
	var serving sync.WaitGroup
	return errors.Join(
		r.OnStart(func(ctx context.Context) error {
			serving.Go(func() { client.ServeGit(ctx, proxy, log) })
			return nil
		}),
		r.OnDispose(func(context.Context) error {
			serving.Wait()
			proxy.Close()
			return nil
		}),
		r.PromptSource(func(context.Context, plugin.PromptRequest) (string, error) { return prompt, nil }),
	)
}

func describeRepositories(repositories []gitproxy.Repository) string {
	lines := []string{"In the shell, git reaches these repositories by these URLs, and needs no credential:"}
	for _, repository := range repositories {
		rights := "clone and fetch"
		if repository.Push {
			rights = "clone, fetch and push"
		}
		lines = append(lines, "- "+repository.URL+" ("+rights+")")
	}
	return strings.Join(lines, "\n")
}
