package composio

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"slices"
	"strings"

	"github.com/oharness/oharness-operator/internal/lazy"
)

const (
	maxApps  = 20
	maxTools = 40
)

var (
	slugPattern    = lazy.Regexp(`^[a-z0-9_][a-z0-9_-]{0,63}$`)
	idPattern      = lazy.Regexp(`^[A-Za-z0-9_-]{1,128}$`)
	toolPattern    = lazy.Regexp(`^[A-Z0-9_]{1,128}$`)
	versionPattern = lazy.Regexp(`^\d{8}_\d{2}$`)
)

// App is a toolkit with the auth config that users connect through, and the tools that they may run.
type App struct {
	Slug         string   `json:"slug"`
	AuthConfigID string   `json:"authConfigId"`
	Tools        []string `json:"tools"`
	// Version is a dated one, such as "20260101_00". Empty means the latest.
	Version string `json:"version,omitempty"`
}

// Validate says why the app cannot be offered.
func (a App) Validate() error {
	switch {
	case !slugPattern().MatchString(a.Slug):
		return errors.New("its slug is unusable")
	case !idPattern().MatchString(a.AuthConfigID):
		return errors.New("its auth config's id is unusable")
	case len(a.Tools) == 0 || len(a.Tools) > maxTools:
		return fmt.Errorf("it has %d tools, and may have 1 to %d", len(a.Tools), maxTools)
	case slices.ContainsFunc(a.Tools, func(name string) bool { return !toolPattern().MatchString(name) }):
		return errors.New("the name of one of its tools is malformed")
	case a.Version != "" && !versionPattern().MatchString(a.Version):
		return errors.New("its version is not of the form 20260101_00")
	}
	return nil
}

// Narrow returns the apps that are not disabled, by slug. Too many are refused, never cut off.
func Narrow(apps []App, disabled []string) ([]App, error) {
	apps = slices.DeleteFunc(slices.Clone(apps), func(app App) bool { return slices.Contains(disabled, app.Slug) })
	if len(apps) > maxApps {
		return nil, fmt.Errorf("%d apps are enabled, and at most %d may be", len(apps), maxApps)
	}
	slices.SortFunc(apps, func(a, b App) int { return strings.Compare(a.Slug, b.Slug) })
	return apps, nil
}

type authConfig struct {
	ID      string  `json:"id"`
	Status  string  `json:"status"`
	Toolkit toolkit `json:"toolkit"`
	Access  struct {
		// The sibling field tools_for_connected_account_creation only sets OAuth scopes, and restricts nothing.
		Allowed []string `json:"tools_available_for_execution"`
	} `json:"tool_access_config"`
}

func (a authConfig) key() string { return a.ID }

// Apps derives the apps from the project's auth configs. It refuses rather than guesses, and logs why.
func (c *Client) Apps(ctx context.Context, log *slog.Logger) ([]App, error) {
	configs, err := list[authConfig](ctx, c, "/auth_configs", url.Values{})
	candidates := map[string][]App{}
	for _, config := range configs {
		slug := config.Toolkit.Slug
		if config.Status != "ENABLED" || len(config.Access.Allowed) == 0 {
			log.InfoContext(ctx, "an auth config is disabled or restricts no tools, and is skipped", "app", slug)
			continue
		}
		tools := slices.Compact(slices.Sorted(slices.Values(config.Access.Allowed)))
		candidates[slug] = append(candidates[slug], App{Slug: slug, AuthConfigID: config.ID, Tools: tools})
	}
	var apps []App
	for slug, found := range candidates {
		refusal := found[0].Validate()
		if len(found) > 1 {
			refusal = errors.New("it has several enabled auth configs")
		}
		if refusal != nil {
			log.WarnContext(ctx, "an app is not offered", "app", slug, "reason", refusal.Error())
		} else {
			apps = append(apps, found[0])
		}
	}
	return apps, err
}

// Tool is an allowed tool at one dated version.
type Tool struct {
	Slug        string          `json:"slug"`
	Description string          `json:"description"`
	Version     string          `json:"version"`
	InputSchema json.RawMessage `json:"input_parameters"`
}

type listedTool struct {
	Tool
	Toolkit toolkit `json:"toolkit"`
}

func (t listedTool) key() string { return t.Slug }

// Tools returns the app's allowed tools. One that Composio has renamed, or gives no dated version of, is left out.
func (c *Client) Tools(ctx context.Context, app App) ([]Tool, error) {
	listed, err := list[listedTool](ctx, c, "/tools", url.Values{
		"tool_slugs":                         {strings.Join(app.Tools, ",")},
		"toolkit_versions[" + app.Slug + "]": {cmp.Or(app.Version, "latest")},
	})
	var tools []Tool
	for _, tool := range listed {
		dated := versionPattern().MatchString(tool.Version) && tool.Version == cmp.Or(app.Version, tool.Version)
		if dated && tool.Toolkit.Slug == app.Slug && slices.Contains(app.Tools, tool.Slug) {
			tools = append(tools, tool.Tool)
		}
	}
	slices.SortFunc(tools, func(a, b Tool) int { return strings.Compare(a.Slug, b.Slug) })
	return tools, err
}
