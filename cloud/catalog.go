package cloud

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/oharness/oharness-operator/cloud/composio"
	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/internal/document"
	"github.com/oharness/oharness-operator/internal/schema"
)

// connectorsFile is connectors.json.
type connectorsFile struct {
	Version  int      `json:"version"`
	Disabled []string `json:"disabled"`
	// Toolkits, even when empty, takes the place of the project's auth configs.
	Toolkits []composio.App `json:"toolkits"`
}

// catalog resolves the apps, and each app's tools, once in the life of the process. A schema and the executions that
// follow it therefore have one version.
type catalog struct {
	service *composio.Client
	file    connectorsFile
	log     *slog.Logger
	apps    cache[[]composio.App]
	tools   cache[[]tool]
}

type tool struct {
	composio.Tool
	input *schema.Schema
}

func newCatalog(service *composio.Client, path string, log *slog.Logger) (*catalog, error) {
	c := &catalog{service: service, log: log}
	if path == "" {
		return c, nil
	}
	data, err := os.ReadFile(path) //nolint:gosec // The path is the operator's setting.
	if err == nil {
		err = document.Load(data, &c.file)
	}
	if err != nil {
		return nil, err
	}
	return c, c.file.validate()
}

func (f connectorsFile) validate() error {
	if f.Version > 1 {
		return fmt.Errorf("has format version %d, and this gateway reads up to 1", f.Version)
	}
	seen := map[string]bool{}
	for i, app := range f.Toolkits {
		if err := app.Validate(); err != nil {
			return fmt.Errorf("toolkits[%d]: %w", i, err)
		}
		if seen[app.Slug] {
			return fmt.Errorf("toolkits has %q twice", app.Slug)
		}
		seen[app.Slug] = true
	}
	_, err := composio.Narrow(f.Toolkits, f.Disabled)
	return err
}

func (c *catalog) allApps(ctx context.Context) ([]composio.App, error) {
	return c.apps.get(ctx, "", func(ctx context.Context) ([]composio.App, error) {
		if c.file.Toolkits != nil {
			return composio.Narrow(c.file.Toolkits, c.file.Disabled)
		}
		apps, err := c.service.Apps(ctx, c.log)
		if err != nil {
			return nil, err
		}
		return composio.Narrow(apps, c.file.Disabled)
	})
}

func (c *catalog) app(ctx context.Context, slug string) (composio.App, error) {
	apps, err := c.allApps(ctx)
	if err != nil {
		return composio.App{}, err
	}
	for _, app := range apps {
		if app.Slug == slug {
			return app, nil
		}
	}
	return composio.App{}, refusal(wire.CodeUnknownApp, "the gateway offers no such app; list the apps for their slugs")
}

func (c *catalog) toolsOf(ctx context.Context, app composio.App) ([]tool, error) {
	return c.tools.get(ctx, app.Slug, func(ctx context.Context) (tools []tool, _ error) {
		listed, err := c.service.Tools(ctx, app)
		if err != nil {
			return nil, err
		}
		for _, one := range listed {
			if input, err := schema.Compile(one.InputSchema); err == nil {
				tools = append(tools, tool{one, input})
			}
		}
		if len(tools) < len(app.Tools) {
			c.log.WarnContext(ctx, "some allowed tools are unknown, undated or have no usable schema",
				"app", app.Slug, "allowed", len(app.Tools), "offered", len(tools))
		}
		return tools, nil
	})
}

// cache keeps the first success for each key. Callers at the same time share an attempt, and a failed one is not kept.
type cache[T any] struct {
	flights singleflight.Group
	values  sync.Map
}

func (c *cache[T]) get(ctx context.Context, key string, resolve func(context.Context) (T, error)) (T, error) {
	result, err, _ := c.flights.Do(key, func() (any, error) {
		if cached, ok := c.values.Load(key); ok {
			return cached, nil
		}
		resolved, err := resolve(context.WithoutCancel(ctx))
		if err == nil {
			c.values.Store(key, resolved)
		}
		return resolved, err
	})
	value, _ := result.(T)
	return value, err
}
