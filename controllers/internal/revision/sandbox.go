package revision

import (
	"fmt"
	"path"
	"slices"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/problem"
	"github.com/oharness/oharness-operator/harness/config"
)

const (
	// SandboxTokenDir is where both the agent's pod and the sandbox have the sandbox's token.
	SandboxTokenDir = "/var/run/oharness/sandbox" //nolint:gosec // It is a path.

	shellPlugin = "shell"
	filesPlugin = "files"
)

type shellConfig struct {
	URL       string          `json:"url"`
	TokenFile string          `json:"tokenFile"`
	Git       []gitRepository `json:"git,omitempty"`
}

type gitRepository struct {
	URL            string `json:"url"`
	CredentialsDir string `json:"credentialsDir,omitempty"`
	Push           bool   `json:"push,omitempty"`
}

// GitDir returns where the agent's pod has the git Secret at that index of [Manifest.GitSecrets].
func GitDir(index int) string { return fmt.Sprintf("/var/run/oharness/git/%d", index) }

// withImpliedPlugins adds the entries that a sandbox and mounts bring with them. An entry of a set keeps its place, and
// may turn either plugin off.
func (r *renderer) withImpliedPlugins(entries []config.PluginEntry) ([]config.PluginEntry, *problem.Problem) {
	spec := r.Harness.Spec
	ensure := func(id string) *config.PluginEntry {
		if i := slices.IndexFunc(entries, func(entry config.PluginEntry) bool { return entry.ID == id }); i >= 0 {
			return &entries[i]
		}
		entries = append(entries, config.PluginEntry{ID: id})
		r.content.Plugins = append(r.content.Plugins, Plugin{ID: id})
		return &entries[len(entries)-1]
	}
	if spec.Sandbox != nil {
		if found := r.configureShell(ensure(shellPlugin)); found != nil {
			return nil, found
		}
	}
	if spec.Sandbox != nil || len(spec.Mounts) > 0 {
		ensure(filesPlugin)
	}
	return entries, nil
}

// configureShell takes the names of the git Secrets and none of their keys, as addKeys does. Of the sandbox's pod it
// takes nothing, so that a change of that rolls no agent.
func (r *renderer) configureShell(entry *config.PluginEntry) *problem.Problem {
	if !entry.IsEnabled() {
		return nil
	}
	if _, configured := r.sources[shellPlugin]; configured || entry.Module != "" {
		return problem.Stalling(v1.ReasonDuplicatePlugin, "plugin %q is configured both by spec.sandbox and by a "+
			"RuntimePluginSet; remove the entry's configSecretRef and module, or the sandbox", shellPlugin)
	}
	shell := shellConfig{
		URL:       fmt.Sprintf("http://%s.%s.svc:%d", r.Harness.SandboxName(), r.Harness.Namespace, v1.SandboxPort),
		TokenFile: path.Join(SandboxTokenDir, v1.TokenKey),
	}
	for _, listed := range r.Harness.Spec.Sandbox.Git {
		repository := gitRepository{URL: listed.URL, Push: listed.Push}
		if listed.SecretRef != nil {
			repository.CredentialsDir = r.addGitSecret(listed.SecretRef.Name)
		}
		shell.Git = append(shell.Git, repository)
	}
	entry.Config = encode(shell)
	r.content.Sandbox = true
	r.sources[shellPlugin] = Source{Where: "spec.sandbox"}
	return nil
}

// addGitSecret returns the Secret's directory.
func (r *renderer) addGitSecret(name string) string {
	if !slices.Contains(r.content.GitSecrets, name) {
		r.content.GitSecrets = append(r.content.GitSecrets, name)
	}
	return GitDir(slices.Index(r.content.GitSecrets, name))
}
